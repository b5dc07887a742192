/* PNG's text chunks, some of which hide other kinds of metadata. */
#pragma once

#include "formats/metadata/metadata.h"
#include "formats/png/chunk.h"

/* Keeps the chunk in metadata->png_text, unless it could hold a preview. */
bool read_text_chunk(struct metadata *metadata, const struct chunk *chunk, cuimg_error *error);

/* XMP repeats EXIF's orientation, and a reader that believed it would turn the picture again. */
void reset_xmp_orientation(struct buffer *text_chunks);
