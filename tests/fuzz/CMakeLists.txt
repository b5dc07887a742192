file(GLOB fuzzers CONFIGURE_DEPENDS *_fuzz.c)
file(GLOB support_sources CONFIGURE_DEPENDS *.c)
list(FILTER support_sources EXCLUDE REGEX "_fuzz\\.c$")

add_custom_target(fuzzers)
foreach(source IN LISTS fuzzers)
  get_filename_component(name ${source} NAME_WE)
  # Only the fuzz preset can link these. The other builds still list them for the linter.
  add_executable(${name} EXCLUDE_FROM_ALL ${source} ${support_sources})
  target_link_libraries(${name} PRIVATE cuimg_kernel_fixture)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers ${name})
endforeach()
