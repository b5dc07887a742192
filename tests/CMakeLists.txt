pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

add_library(cuimg_testing INTERFACE)
target_link_libraries(cuimg_testing INTERFACE cuimg_engine PkgConfig::CMOCKA)

# Makes a cmocka program and a test of it, which runs beside the sample files.
function(cuimg_add_test name label)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE cuimg_testing)
  add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/samples)
  set_tests_properties(${name} PROPERTIES LABELS ${label} SKIP_RETURN_CODE 77)
endfunction()

file(GLOB unit_tests CONFIGURE_DEPENDS unit/*_test.c)
foreach(source IN LISTS unit_tests)
  get_filename_component(name ${source} NAME_WE)
  cuimg_add_test(${name} unit ${source})
endforeach()

if(CUIMG_HAS_CUDA OR CUIMG_EMULATOR)
  add_subdirectory(kernels)
endif()
