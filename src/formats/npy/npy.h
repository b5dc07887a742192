/* NumPy's array files, as images. */
#pragma once

#include "formats/format.h"

extern const struct format npy_format;
