/* Adam7: a picture stored as seven smaller ones, each of which fills the gaps of those before. */
#pragma once

#include "core/pool.h"
#include "formats/png/parser.h"

/* Fills in every row as a file that is not interlaced would store it, unfiltered. */
bool read_interlaced(const struct png_file *png, uint8_t *rows, int64_t pitch,
                     const struct pool *pool, cuimg_error *error);
