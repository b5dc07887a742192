#pragma once

#include "formats/format.h"

extern const struct format bmp_format;
