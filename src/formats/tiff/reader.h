#pragma once

#include "formats/format.h"

bool open_tiff(struct decoder *decoder, struct input *input, const struct read_options *options,
               struct pool *pool, cuimg_error *error);
