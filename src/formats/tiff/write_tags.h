#pragma once

#include "formats/tiff/builder.h"

extern const struct metadata_room tiff_room;

/* Puts a page's metadata into its directory. */
bool write_tags(const struct tiff_builder *builder, struct buffer *fields,
                const struct metadata *metadata, cuimg_error *error);
