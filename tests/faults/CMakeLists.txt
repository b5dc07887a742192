# Puts the emulated command's calls of the system within reach of the tests.
file(STRINGS system_faults.c wrapped REGEX "^WRAP\\(")
list(TRANSFORM wrapped REPLACE "^WRAP\\([a-z_]+, ([a-z_0-9]+),.*" "LINKER:--wrap=\\1")
target_link_options(cuimg_command PRIVATE ${wrapped})
target_sources(cuimg_command PRIVATE system_faults.c)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS system_faults.c)

add_library(cuimg_memory_faults OBJECT EXCLUDE_FROM_ALL memory_faults.c)
target_link_libraries(cuimg_memory_faults PRIVATE cuimg_flags ${CMAKE_DL_LIBS})
set_source_files_properties(memory_faults.c PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)
if(CUIMG_SANITIZE MATCHES address AND CMAKE_C_COMPILER_ID STREQUAL GNU)
  target_link_libraries(cuimg_command PRIVATE cuimg_memory_faults)
endif()
