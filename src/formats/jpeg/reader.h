/* Decodes with libjpeg's defaults, which give the pixels that Pillow gives. */
#pragma once

#include "formats/format.h"

bool open_jpeg(struct decoder *decoder, struct input *input, const struct read_options *options,
               struct pool *pool, cuimg_error *error);
