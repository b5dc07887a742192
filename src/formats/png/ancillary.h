/* The chunks that hold a PNG's metadata. */
#pragma once

#include "formats/metadata/metadata.h"
#include "formats/png/chunk.h"

/* Passes over a chunk that is not metadata, or that readers ignore in this place. A damaged one is
 * left out with a warning. */
bool read_ancillary_chunk(struct metadata *metadata, const struct png_chunk *chunk,
                          bool after_pixels, cuimg_warnings *warnings, cuimg_error *error);
