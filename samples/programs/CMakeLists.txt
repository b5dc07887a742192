# A project of its own, which uses an installed cuimg.
cmake_minimum_required(VERSION 3.22)
project(cuimg_samples C)

find_package(cuimg 0.2 REQUIRED)

foreach(name host runner)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE cuimg::cuimg)
endforeach()

find_package(CUDAToolkit)
if(CUDAToolkit_FOUND)
  add_executable(device device.c)
  target_link_libraries(device PRIVATE cuimg::cuimg CUDA::cudart_static)
endif()
