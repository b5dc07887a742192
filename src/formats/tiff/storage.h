/* How a page's pixels are stored. A segment is a strip or a tile, of all samples or of one plane.
 */
#pragma once

#include "formats/tiff/libtiff.h"
#include "kernels/common/view.h"

struct tiff_storage {
    int64_t width, height;
    int samples, bits; /* of a pixel, and of a sample */
    bool is_float;
    bool keeps_float64; /* gathering leaves such samples as they are */
    int photometric;    /* of what the decoder gives, which is RGB for most JPEG */
    bool premultiplied;
    int block_width, block_height; /* of the pixels that share their chroma */

    int compression, predictor;
    bool reversed_bits, big_endian;
    bool jpeg_converts; /* from YCbCr to RGB */

    bool tiled;
    int64_t segment_width, segment_height;
    int64_t across, down; /* segments */
    int planes;
    int64_t line_bytes;              /* of a segment's row, or row of blocks */
    const uint64_t *offsets, *sizes; /* of the segments; libtiff owns them */
    uint64_t largest_size;
    bool sparse; /* some segments are not in the file */
};

/* Refuses, by name, what cuimg cannot represent, and a file that lacks part of the pixels. */
bool describe_storage(struct tiff_storage *storage, struct libtiff *libtiff,
                      const struct directory *page, uint64_t max_pixels, cuimg_warnings *warnings,
                      cuimg_error *error);

static inline int64_t segment_count(const struct tiff_storage *storage) {
    return storage->across * storage->down * storage->planes;
}

static inline bool is_subsampled(const struct tiff_storage *storage) {
    return storage->block_width * storage->block_height > 1;
}

/* The bytes of so many of a segment's rows, once decoded. */
static inline int64_t decoded_bytes(const struct tiff_storage *storage, int64_t rows) {
    return ceil_div(rows, storage->block_height) * storage->line_bytes;
}

/* Tiles are padded, but the last strip ends with the picture. */
static inline int64_t segment_rows(const struct tiff_storage *storage, int64_t segment) {
    const int64_t top = segment % storage->down * storage->segment_height;
    return storage->tiled ? storage->segment_height
                          : min64(storage->segment_height, storage->height - top);
}

static inline bool is_absent(const struct tiff_storage *storage, int64_t segment) {
    return storage->offsets[segment] == 0 && storage->sizes[segment] == 0 &&
           storage->compression != COMPRESSION_OJPEG;
}
