/* Reads P1 to P6. */
#pragma once

#include "formats/format.h"

bool has_pnm_signature(struct bytes start);
bool open_pnm(struct decoder *decoder, struct input *input, const struct read_options *options,
              struct pool *pool, cuimg_error *error);
