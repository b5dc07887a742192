# The shared library, the man page, what `cmake --install` copies, and the packages.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(templates ${CMAKE_CURRENT_LIST_DIR}/install)

# The API's objects draw only what they need out of the engine's archive.
add_library(cuimg_library SHARED "$<FILTER:$<TARGET_OBJECTS:cuimg_engine>,INCLUDE,/src/api/[^/]*$>")
add_library(cuimg::cuimg ALIAS cuimg_library)
target_link_libraries(cuimg_library PRIVATE cuimg_engine)
target_link_options(cuimg_library PRIVATE LINKER:--no-undefined
                    LINKER:--version-script=${templates}/exports.map)
# Before 1.0, any minor version may change the layout of the public structures.
set_target_properties(cuimg_library PROPERTIES
  OUTPUT_NAME cuimg EXPORT_NAME cuimg LINKER_LANGUAGE C LINK_DEPENDS ${templates}/exports.map
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

# A copy, so that a project that embeds this one does not see the private headers beside it.
file(GLOB public_headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/src src/cuimg.h src/cuimg/*.h)
foreach(header IN LISTS public_headers)
  configure_file(${PROJECT_SOURCE_DIR}/src/${header} include/${header} COPYONLY)
endforeach()
target_include_directories(cuimg_library INTERFACE
  $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

if(NOT PROJECT_IS_TOP_LEVEL)
  # Such a project's programs need only the library.
  set_target_properties(cuimg_command PROPERTIES EXCLUDE_FROM_ALL ON)
  install(TARGETS cuimg_library LIBRARY NAMELINK_SKIP)
  return()
endif()

add_custom_command(OUTPUT cuimg.1 COMMAND cuimg_command help --man > cuimg.1 DEPENDS cuimg_command)
foreach(shell bash zsh fish)
  add_custom_command(OUTPUT cuimg.${shell} DEPENDS cuimg_command
                     COMMAND cuimg_command help --completions ${shell} > cuimg.${shell})
endforeach()
add_custom_target(cuimg_man ALL DEPENDS cuimg.1 cuimg.bash cuimg.zsh cuimg.fish)

file(RELATIVE_PATH command_to_library ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(cuimg_command PROPERTIES INSTALL_RPATH $ORIGIN/${command_to_library})

# Paths in the pkg-config file start from its own place, so that a tarball works anywhere.
file(RELATIVE_PATH pkgconfig_to_includes ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(${templates}/cuimg.pc.in cuimg.pc @ONLY)
# A program for an earlier version still compiles.
write_basic_package_version_file(cuimg-config-version.cmake COMPATIBILITY SameMajorVersion)

set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/cuimg)
install(TARGETS cuimg_command)
install(TARGETS cuimg_library EXPORT cuimg)
install(EXPORT cuimg NAMESPACE cuimg:: FILE cuimg-config.cmake DESTINATION ${package_directory})
install(FILES ${PROJECT_BINARY_DIR}/cuimg-config-version.cmake DESTINATION ${package_directory})
install(FILES ${PROJECT_BINARY_DIR}/cuimg.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(FILES ${PROJECT_BINARY_DIR}/cuimg.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${PROJECT_BINARY_DIR}/cuimg.bash RENAME cuimg
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES ${PROJECT_BINARY_DIR}/cuimg.zsh RENAME _cuimg
        DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
install(FILES ${PROJECT_BINARY_DIR}/cuimg.fish
        DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
install(FILES src/cuimg.h TYPE INCLUDE)
install(DIRECTORY src/cuimg TYPE INCLUDE)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_CONTACT "The cuimg project")
set(CPACK_PACKAGE_FILE_NAME cuimg-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION graphics)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "A command and a C library that filter PNG, JPEG, TIFF, WebP and other image files.
A GPU needs only NVIDIA's driver; without one, the CPU writes the same bytes.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${templates}/triggers)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
