#pragma once

#include "formats/format.h"

extern const struct format tiff_format;
