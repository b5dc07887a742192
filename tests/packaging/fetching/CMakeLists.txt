# A C++ project that fetches cuimg from CUIMG_URL, as a user's would.
cmake_minimum_required(VERSION 3.22)
project(fetching CXX)

include(FetchContent)
FetchContent_Declare(cuimg GIT_REPOSITORY ${CUIMG_URL} GIT_TAG main)
FetchContent_MakeAvailable(cuimg)

add_executable(convert convert.cpp)
target_compile_options(convert PRIVATE -Wall -Wextra -Wpedantic -Werror)
target_link_libraries(convert PRIVATE cuimg::cuimg)
