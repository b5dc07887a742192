/* A PNG's pixels: inflated, unfiltered and expanded, a block of rows at a time. */
#pragma once

#include "formats/format.h"

bool open_png(struct decoder *decoder, struct input *input, const struct read_options *options,
              struct pool *pool, cuimg_error *error);
