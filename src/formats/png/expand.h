/* From a PNG's stored rows to an image's: whole bytes, native order, colours and alpha. */
#pragma once

#include "formats/png/parser.h"

/* `keep_indices` leaves an indexed file's samples as 8-bit gray. */
struct layout expanded_layout(const struct png_file *png, bool keep_indices);

/* Whether expanding needs no more than the byte order changed, and checks nothing. */
bool stores_plain_samples(const struct png_file *png, struct layout layout);

/* Fails on an index beyond the palette. */
bool expand_row(const struct png_file *png, struct layout layout, uint8_t *row,
                const uint8_t *stored, cuimg_error *error);
