#pragma once

#include "formats/format.h"

extern const struct format tga_format;
