#pragma once

#include "formats/format.h"

extern const struct format webp_format;
