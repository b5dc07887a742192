# Enables CUDA where there is a compiler for it, and sets CUIMG_HAS_CUDA.
set(CUIMG_HAS_CUDA OFF)
if(CUIMG_EMULATOR)
  enable_language(CXX)
  return()
endif()

if(CUIMG_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    set(CUIMG_HAS_CUDA ON)
  endif()
endif()

if(NOT CUIMG_HAS_CUDA)
  message(STATUS "cuimg: building without nvcc, so for the CPU only")
  return()
endif()

# Sets `variable` to the architectures, such as 86, of this machine's GPUs.
function(cuimg_local_architectures variable)
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                  OUTPUT_VARIABLE listing ERROR_QUIET)
  string(REGEX MATCHALL "[0-9]+\\.[0-9]" architectures "${listing}")
  string(REPLACE "." "" architectures "${architectures}")
  set(${variable} ${architectures} PARENT_SCOPE)
endfunction()

# Keeps, in the list `variable`, the architectures that both this nvcc and the kernels support.
function(cuimg_keep_supported variable)
  execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-code OUTPUT_VARIABLE listing)
  set(kept "")
  foreach(architecture IN LISTS ${variable})
    if(architecture GREATER_EQUAL 75 AND listing MATCHES "sm_${architecture}\n")
      list(APPEND kept ${architecture})
    endif()
  endforeach()
  list(REMOVE_DUPLICATES kept)
  set(${variable} ${kept} PARENT_SCOPE)
endfunction()

function(cuimg_choose_architectures variable)
  if(CUIMG_ALL_GPUS)
    # Each generation from Turing to Blackwell. The code for 80 runs on 86 and 89 too.
    set(architectures 75 80 90 100 120)
  else()
    cuimg_local_architectures(architectures)
  endif()
  cuimg_keep_supported(architectures)
  if(NOT architectures)
    # Quick to build, and runs anywhere: a GPU other than Hopper compiles the PTX on first use.
    set(${variable} 90-real 75-virtual PARENT_SCOPE)
    return()
  endif()
  # Machine code for all of them, and the newest's PTX for GPUs that come later.
  list(SORT architectures COMPARE NATURAL)
  list(POP_BACK architectures newest)
  list(TRANSFORM architectures APPEND -real)
  set(${variable} ${architectures} ${newest} PARENT_SCOPE)
endfunction()

if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  cuimg_choose_architectures(CMAKE_CUDA_ARCHITECTURES)
endif()
enable_language(CUDA)
find_package(CUDAToolkit 12 REQUIRED)
message(STATUS "cuimg: building for the CUDA architectures ${CMAKE_CUDA_ARCHITECTURES}")
