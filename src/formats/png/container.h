/* The chunks around a PNG's pixel data, which every encoder writes alike. */
#pragma once

#include "formats/format.h"

extern const struct metadata_room png_room;

/* Of the file: 1 for a bilevel image, else 8 or 16. */
int png_bit_depth(struct layout layout, const struct write_options *options);

/* Of a file without a palette. */
int png_colour_type(int channels);

/* Everything before the first IDAT. */
bool write_png_head(struct sink *sink, struct shape shape, const struct metadata *metadata,
                    const struct write_options *options, cuimg_error *error);

/* One chunk, with its length and CRC. */
bool write_png_chunk(struct sink *sink, const char type[4], struct bytes data, cuimg_error *error);

/* Everything after the last IDAT. */
bool write_png_tail(struct sink *sink, cuimg_error *error);
