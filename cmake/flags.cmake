# The language settings and warnings of all of the project's code.
set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)

add_library(cuimg_flags INTERFACE)
target_include_directories(cuimg_flags INTERFACE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR})
target_compile_definitions(cuimg_flags INTERFACE $<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE>
                           CUIMG_VERSION_TEXT="${PROJECT_VERSION}")

# A compiler that fused a product with a sum by itself would change results on one back end only.
target_compile_options(cuimg_flags INTERFACE
  "$<$<COMPILE_LANGUAGE:C,CXX>:-ffp-contract=off;-fno-math-errno;-fno-trapping-math>"
  "$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wshadow;-Wvla;-Wno-unused-parameter>"
  "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>"
  "$<$<COMPILE_LANGUAGE:CUDA>:--fmad=false;-Xcompiler=-Wall,-Wextra,-Wno-unused-parameter>")
if(CUIMG_WERROR)
  target_compile_options(cuimg_flags INTERFACE
    $<$<COMPILE_LANGUAGE:C,CXX>:-Werror>
    "$<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings;-Xcompiler=-Werror>")
endif()

if(CUIMG_SANITIZE)
  target_compile_options(cuimg_flags INTERFACE
    "$<$<COMPILE_LANGUAGE:C,CXX>:-fsanitize=${CUIMG_SANITIZE};-fno-sanitize-recover=all>"
    "$<$<COMPILE_LANGUAGE:C,CXX>:-fno-omit-frame-pointer>")
  target_link_options(cuimg_flags INTERFACE -fsanitize=${CUIMG_SANITIZE})
endif()
