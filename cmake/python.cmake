# The Python package, in python/cuimg of the build folder, and what a wheel holds of it.
find_package(Python 3.10 COMPONENTS Interpreter Development.Module)
if(NOT Python_FOUND)
  if(CUIMG_PYTHON)
    message(FATAL_ERROR "cuimg's Python module needs Python 3.10 or later with its headers. "
                        "Install the package python3-dev or python3-devel.")
  endif()
  return()
endif()

set(package ${PROJECT_BINARY_DIR}/python/cuimg)
cuimg_sources(module_sources python)
add_library(cuimg_python MODULE ${module_sources})
set_target_properties(cuimg_python PROPERTIES OUTPUT_NAME _core PREFIX "" SUFFIX .abi3.so
                      LIBRARY_OUTPUT_DIRECTORY ${package})
target_compile_definitions(cuimg_python PRIVATE Py_LIMITED_API=0x030A0000)
target_link_libraries(cuimg_python PRIVATE cuimg_flags Python::Module Threads::Threads
                      $<IF:$<BOOL:${CUIMG_EMULATOR}>,cuimg_engine,cuimg_library>)

file(GLOB package_files CONFIGURE_DEPENDS src/python/cuimg/*.py* src/python/cuimg/py.typed)
file(MAKE_DIRECTORY ${package})
foreach(file IN LISTS package_files)
  cmake_path(GET file FILENAME name)
  file(CREATE_LINK ${file} ${package}/${name} SYMBOLIC)
endforeach()

if(SKBUILD)
  # A wheel has no links, so the library gets one name.
  set_property(TARGET cuimg_library PROPERTY VERSION)
  set_property(TARGET cuimg_library PROPERTY SOVERSION)
  set_target_properties(cuimg_python PROPERTIES INSTALL_RPATH $ORIGIN)
  set_target_properties(cuimg_command PROPERTIES INSTALL_RPATH $ORIGIN/..)
  install(TARGETS cuimg_python cuimg_library cuimg_command
          LIBRARY DESTINATION cuimg COMPONENT python RUNTIME DESTINATION cuimg/bin COMPONENT python)
  install(PROGRAMS src/python/launcher.py RENAME cuimg DESTINATION ${SKBUILD_SCRIPTS_DIR}
          COMPONENT python)
endif()
