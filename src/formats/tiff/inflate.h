/* A Deflate segment, inflated a part at a time. libtiff holds all of its input, and skips
 * the checksum of a stream that damage has made longer. */
#pragma once

#include "formats/inflater.h"
#include "formats/tiff/storage.h"

enum { INFLATED_INPUT_BYTES = 64 << 10 };

struct segment_inflater {
    struct inflater base;
    const struct tiff_file *file;
    bool reversed_bits;
    uint64_t start, size; /* of the segment in the file */
    uint8_t input[INFLATED_INPUT_BYTES];
};

void inflate_begin(struct segment_inflater *inflater, const struct tiff_file *file,
                   const struct tiff_storage *storage, int64_t segment);
bool inflate_part(struct segment_inflater *inflater, uint8_t *to, int64_t size, cuimg_error *error);
/* Passes over up to `padding` more bytes, and checks the stream's end. */
bool inflate_end(struct segment_inflater *inflater, int64_t padding, cuimg_error *error);
