/* The PNG format, and what a codec on another device needs of it. */
#pragma once

#include "formats/format.h"

extern const struct format png_format;

/* For a decoder that is still unread: the size of its zlib stream, if it is a PNG whose pixels are
 * just that stream inflated and unfiltered (not interlaced, 8 or 16 bits, nothing to expand).
 * Otherwise 0. */
size_t png_plain_stream_size(const struct decoder *decoder);

/* Joins that stream's IDAT chunks into `stream`, and checks their CRCs. */
bool png_copy_plain_stream(const struct decoder *decoder, uint8_t *stream, cuimg_error *error);
