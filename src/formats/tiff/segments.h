/* Decodes strips and tiles to their stored samples, in native byte order. */
#pragma once

#include "formats/tiff/inflate.h"
#include "formats/tiff/lzw.h"

/* For one thread at a time. Set the first two, and leave the rest zero. */
struct segment_decoder {
    const struct isolated_page *page;
    const struct tiff_storage *storage;
    struct libtiff libtiff;
    struct buffer input, line;
    struct lzw_table *lzw;
    struct segment_inflater *inflater;
};

enum { SEGMENT_MARGIN = LZW_MARGIN };

/* Whether a strip can be decoded in parts, and not only whole. */
bool decodes_in_parts(const struct tiff_storage *storage);

/* The memory that one decoder may take. */
uint64_t segment_decoder_bytes(const struct tiff_storage *storage);

/* `rows` count from the segment's top. The parts of a compressed segment go to one decoder, in
 * order. May spoil the SEGMENT_MARGIN after them. */
bool decode_segment(struct segment_decoder *decoder, int64_t segment, struct row_range rows,
                    uint8_t *to, cuimg_error *error);

void segment_decoder_free(struct segment_decoder *decoder);
