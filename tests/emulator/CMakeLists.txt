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
    set_property(SOURCE ${sources} APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize=thread)
  endif()
endfunction()

file(GLOB emulator_sources CONFIGURE_DEPENDS *.c *.cpp)
add_library(cuimg_emulator STATIC ${emulator_sources} ${kernel_sources})
cuimg_emulate(cuimg_emulator)
target_link_libraries(cuimg_emulator PRIVATE cuimg_flags)
target_include_directories(cuimg_emulator PUBLIC ${emulator_headers})

# The sanitizers are for the kernels. These run between any two of their steps, or in the allocator.
set_source_files_properties(faults.c fibre.cpp grid.cpp matrix.cpp PROPERTIES
                            COMPILE_OPTIONS "-O3;-fno-sanitize=all")
if(CUIMG_SANITIZE MATCHES address)
  set_source_files_properties(fibre.cpp PROPERTIES COMPILE_DEFINITIONS CUIMG_ASAN)
endif()

if(CUIMG_SANITIZE MATCHES fuzzer)
  # Clang takes minutes to instrument the filters' unrolled loops, which the fuzzers hardly run.
  cuimg_sources(steps steps ops)
  file(GLOB_RECURSE filters ${PROJECT_SOURCE_DIR}/kernels/ops/*.cu)
  set_property(SOURCE ${steps} TARGET_DIRECTORY cuimg_engine APPEND PROPERTY COMPILE_OPTIONS -O0)
  set_property(SOURCE ${filters} APPEND PROPERTY COMPILE_OPTIONS -O0 -fno-sanitize=all)
endif()

target_include_directories(cuimg_engine BEFORE PUBLIC ${emulator_headers})
target_compile_definitions(cuimg_engine PUBLIC CUIMG_CUDA CUIMG_EMULATED)
target_link_libraries(cuimg_engine PUBLIC cuimg_emulator)
set_target_properties(cuimg_command PROPERTIES OUTPUT_NAME cuimg-emulated)
