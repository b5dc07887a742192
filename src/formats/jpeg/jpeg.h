/* JPEG, through libjpeg-turbo. */
#pragma once

#include "formats/format.h"

extern const struct format jpeg_format;
