/* The formats that stb_image_write writes. */
#pragma once

#include "formats/format.h"

extern const struct format bmp_format, tga_format;
