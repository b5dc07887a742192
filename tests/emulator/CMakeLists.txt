# Gives the engine the real kernels, compiled as C++, and a stand-in for the CUDA runtime.
set(emulator_headers ${CMAKE_CURRENT_SOURCE_DIR}/include)

# Makes `target` compile its .cu files for the emulator.
function(cuimg_emulate target)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cu$")
  set_source_files_properties(${sources} PROPERTIES LANGUAGE CXX
    COMPILE_OPTIONS "-include;cuda_runtime.h;-fno-strict-aliasing;-Wno-unknown-pragmas")
  if(CUIMG_SANITIZE STREQUAL "thread")
    # It cannot follow fibres, and the device's lock already orders all that they do.
    set_property(SOURCE ${sources} grid.cpp fibre.cpp APPEND PROPERTY
                 COMPILE_OPTIONS -fno-sanitize=thread)
  endif()
endfunction()

file(GLOB emulator_sources CONFIGURE_DEPENDS *.c *.cpp)
add_library(cuimg_emulator STATIC ${emulator_sources} ${kernel_sources})
cuimg_emulate(cuimg_emulator)
set_source_files_properties(faults.c PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)
target_link_libraries(cuimg_emulator PRIVATE cuimg_flags)
if(CUIMG_SANITIZE MATCHES fuzzer)
  # Clang does not say so itself. Coverage of the scheduler would only slow the fuzzer down.
  target_compile_definitions(cuimg_emulator PRIVATE __SANITIZE_ADDRESS__)
  set_source_files_properties(grid.cpp fibre.cpp PROPERTIES
                              COMPILE_OPTIONS -fno-sanitize=fuzzer-no-link,undefined)
endif()
target_include_directories(cuimg_emulator PUBLIC ${emulator_headers})

target_include_directories(cuimg_engine BEFORE PUBLIC ${emulator_headers})
target_compile_definitions(cuimg_engine PUBLIC CUIMG_CUDA CUIMG_EMULATED)
target_link_libraries(cuimg_engine PUBLIC cuimg_emulator)
if(TARGET cuimg_command)
  set_target_properties(cuimg_command PROPERTIES OUTPUT_NAME cuimg-emulated)
endif()
