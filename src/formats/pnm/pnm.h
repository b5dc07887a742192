/* Netpbm's formats. pnm_format reads them all, and writes whichever suits the image. */
#pragma once

#include "formats/format.h"

extern const struct format pnm_format, pbm_format, pgm_format, ppm_format;
