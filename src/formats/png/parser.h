/* The one pass over a PNG's chunks that every decoder starts from. */
#pragma once

#include "formats/format.h"

struct png_file {
    int64_t width, height;
    int depth;    /* bits a stored sample */
    int channels; /* stored samples a pixel */
    bool indexed, interlaced;
    struct palette palette; /* opaque black beyond its count */
    bool has_key;           /* a gray or RGB file names one colour as transparent */
    uint16_t key[3];        /* in the file's own counts */
    const uint8_t *header;  /* the signature and IHDR */
    /* The run of IDAT chunks, whole. Their lengths are checked; their CRCs are left to whoever
     * reads the data, which is then in its cache. */
    struct bytes pixel_chunks;
    size_t stream_size; /* of their data */
};

static inline int pixel_bits(const struct png_file *png) {
    return png->channels * png->depth;
}

/* Of a row as it is stored, without its filter byte. */
static inline int64_t stored_row_bytes(const struct png_file *png) {
    return ceil_div(png->width * pixel_bits(png), 8);
}

static inline int64_t scanline_bytes(const struct png_file *png) {
    return 1 + stored_row_bytes(png);
}

/* The distance to the byte that a filter takes as left. */
static inline int filter_step(const struct png_file *png) {
    return (int)ceil_div(pixel_bits(png), 8);
}

bool has_png_signature(struct bytes start);

/* Takes the signature and IHDR from what is loaded of a file. */
bool parse_png_header(struct png_file *png, const struct input *input, uint64_t max_pixels,
                      cuimg_error *error);

/* Goes on through the whole file. After a failure too, the caller frees the metadata. */
bool parse_png_chunks(struct png_file *png, struct metadata *metadata, struct bytes file,
                      const struct read_options *options, cuimg_error *error);
