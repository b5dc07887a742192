pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

add_library(cuimg_testing INTERFACE)
target_link_libraries(cuimg_testing INTERFACE cuimg_engine PkgConfig::CMOCKA)

function(cuimg_add_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE cuimg_testing)
endfunction()

# The rest of the arguments are the command, which runs beside the sample files.
function(cuimg_add_test name label)
  add_test(NAME ${name} COMMAND ${ARGN} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/samples)
  set_tests_properties(${name} PROPERTIES LABELS ${label} SKIP_RETURN_CODE 77)
endfunction()

file(GLOB unit_tests CONFIGURE_DEPENDS unit/*_test.c)
foreach(source IN LISTS unit_tests)
  get_filename_component(name ${source} NAME_WE)
  cuimg_add_program(${name} ${source})
  cuimg_add_test(${name} unit ${name})
endforeach()

if(CUIMG_HAS_CUDA OR CUIMG_EMULATOR)
  add_subdirectory(kernels)
endif()

if(CUIMG_EMULATOR)
  add_subdirectory(faults)
  add_subdirectory(fuzz)
endif()
