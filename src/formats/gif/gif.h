#pragma once

#include "formats/format.h"

extern const struct format gif_format;
