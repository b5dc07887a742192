cmake_minimum_required(VERSION 3.22)
project(cuimg VERSION 0.1.0 DESCRIPTION "Fast file-to-file image filters on CUDA and the CPU"
        LANGUAGES C)

option(CUIMG_CUDA "Build the GPU back end where nvcc is found" ON)
option(CUIMG_ALL_GPUS "Build for every GPU, not only for those of this machine" OFF)
option(CUIMG_TESTS "Build the tests" OFF)
option(CUIMG_EMULATOR "Build only tests, whose kernels run on the host emulator" OFF)
option(CUIMG_BENCH "Build the kernel benchmarks, where there is CUDA" OFF)
option(CUIMG_WERROR "Make warnings errors" OFF)
set(CUIMG_SANITIZE "" CACHE STRING "Sanitizers for the host code, such as address,undefined")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

include(cmake/cuda.cmake)
include(cmake/flags.cmake)

find_package(Threads REQUIRED)
find_package(PNG REQUIRED)
find_package(JPEG REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(ISAL REQUIRED IMPORTED_TARGET libisal)
pkg_check_modules(STB REQUIRED IMPORTED_TARGET stb)
pkg_check_modules(LCMS REQUIRED IMPORTED_TARGET lcms2)
pkg_check_modules(EXPAT REQUIRED IMPORTED_TARGET expat)

# Sets `variable` to the C sources of the named folders of src/.
function(cuimg_sources variable)
  list(TRANSFORM ARGN REPLACE "(.+)" "${PROJECT_SOURCE_DIR}/src/\\1/*.c")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${ARGN})
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

# Everything below the command line, which the library and the tests are made from.
cuimg_sources(engine_sources core formats measure ops steps plan backend storage run api)
file(GLOB_RECURSE kernel_sources CONFIGURE_DEPENDS kernels/*.cu)
if(CUIMG_HAS_CUDA OR CUIMG_EMULATOR)
  list(FILTER engine_sources EXCLUDE REGEX "/src/backend/cuda/absent\\.c$")
else()
  list(FILTER engine_sources EXCLUDE REGEX "/src/backend/cuda/|/src/formats/.*/device_[^/]*$")
  list(APPEND engine_sources src/backend/cuda/absent.c)
endif()
add_library(cuimg_engine STATIC ${engine_sources})
target_link_libraries(cuimg_engine PUBLIC cuimg_flags Threads::Threads PNG::PNG JPEG::JPEG
                      PkgConfig::ISAL PkgConfig::STB PkgConfig::LCMS PkgConfig::EXPAT m)
if(CUIMG_HAS_CUDA)
  target_sources(cuimg_engine PRIVATE ${kernel_sources})
  target_compile_definitions(cuimg_engine PUBLIC CUIMG_CUDA PRIVATE CUIMG_NVTX)
  target_link_libraries(cuimg_engine PUBLIC CUDA::cudart_static)
endif()

cuimg_sources(command_sources cli)
add_executable(cuimg_command ${command_sources})
set_target_properties(cuimg_command PROPERTIES OUTPUT_NAME cuimg)
target_link_libraries(cuimg_command PRIVATE cuimg_flags Threads::Threads m)

if(CUIMG_EMULATOR)
  target_link_libraries(cuimg_command PRIVATE cuimg_engine)
  add_subdirectory(tests/emulator)
else()
  include(cmake/install.cmake)
  target_link_libraries(cuimg_command PRIVATE cuimg_library)
endif()

if(CUIMG_BENCH AND CUIMG_HAS_CUDA)
  add_subdirectory(tools/bench)
endif()

if(CUIMG_TESTS OR CUIMG_EMULATOR)
  enable_testing()
  add_subdirectory(tests)
endif()
