# Finds the system's libraries, as the target cuimg_libraries. All that are missing are named in one
# message, with their packages.
find_package(Threads REQUIRED)
find_package(PkgConfig)
if(NOT PKG_CONFIG_FOUND)
  message(FATAL_ERROR "cuimg needs pkg-config. Install the package pkg-config or pkgconf.")
endif()

add_library(cuimg_libraries INTERFACE)
target_link_libraries(cuimg_libraries INTERFACE Threads::Threads m)

# Links `target` if `found` is true, and otherwise notes the packages that provide it.
macro(cuimg_use_library found target debian fedora)
  if(${found})
    target_link_libraries(cuimg_libraries INTERFACE ${target})
  else()
    string(APPEND missing_debian " ${debian}")
    string(APPEND missing_fedora " ${fedora}")
  endif()
endmacro()

# The same for a module of pkg-config.
macro(cuimg_use_module name module debian fedora)
  pkg_check_modules(${name} IMPORTED_TARGET ${module})
  cuimg_use_library(${name}_FOUND PkgConfig::${name} ${debian} ${fedora})
endmacro()

set(missing_debian "")
set(missing_fedora "")
find_package(PNG)
cuimg_use_library(PNG_FOUND PNG::PNG libpng-dev libpng-devel)
find_package(JPEG)
cuimg_use_library(JPEG_FOUND JPEG::JPEG libjpeg-dev libjpeg-turbo-devel)
cuimg_use_module(ISAL libisal libisal-dev isa-l-devel)
cuimg_use_module(STB stb libstb-dev stb-devel)
cuimg_use_module(LCMS lcms2 liblcms2-dev lcms2-devel)
cuimg_use_module(EXPAT expat libexpat1-dev expat-devel)
cuimg_use_module(TIFF libtiff-4 libtiff-dev libtiff-devel)
cuimg_use_module(WEBP libwebp libwebp-dev libwebp-devel)
find_package(GIF 5.1)
cuimg_use_library(GIF_FOUND GIF::GIF libgif-dev giflib-devel)
cuimg_use_module(ARCHIVE libarchive libarchive-dev libarchive-devel)

# The shared libarchive brings libxml2 and 34 MB of ICU, for a format that is never used. auditwheel
# counts on the system for expat, which Python's slim container images lack.
if(CUIMG_PORTABLE AND NOT missing_debian)
  set_property(TARGET PkgConfig::EXPAT PROPERTY INTERFACE_LINK_LIBRARIES libexpat.a)
  set_property(TARGET PkgConfig::ARCHIVE PROPERTY INTERFACE_LINK_LIBRARIES
               libarchive.a bz2 lz4 lzma nettle z zstd)
  target_link_options(cuimg_libraries INTERFACE LINKER:--gc-sections)
endif()

if(missing_debian)
  message(FATAL_ERROR "cuimg needs libraries that are not installed.\n"
                      "  Debian and Ubuntu: apt-get install${missing_debian}\n"
                      "  Fedora: dnf install${missing_fedora}")
endif()
