/* PNG's text chunks, which hold comments, XMP, and the kinds of metadata that have no chunk. */
#pragma once

#include "core/sink.h"
#include "formats/metadata/metadata.h"
#include "formats/png/chunk.h"

/* Fails for a damaged chunk, of which nothing is then kept. */
bool read_text_chunk(struct metadata *metadata, const struct png_chunk *chunk,
                     cuimg_warnings *warnings, cuimg_error *error);

/* XMP, IPTC and the comments. */
bool write_text_chunks(struct sink *sink, const struct metadata *metadata, cuimg_error *error);
