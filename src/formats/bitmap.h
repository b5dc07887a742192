/* Pixels as BMP, TGA and GIF store them: indices, or little-endian words with a field of bits for
 * each channel, in rows that may start at any corner. */
#pragma once

#include "formats/bytes.h"
#include "formats/format.h"

/* What the field in the place of alpha means. */
enum alpha_meaning {
    ALPHA_AS_STORED,
    ALPHA_UNLESS_BLANK, /* the header does not declare it, so all zeros mean opaque */
    ALPHA_OPAQUE,       /* the header says that it is no alpha */
};

struct bitmap {
    int64_t width, height;
    int bits;      /* of a pixel */
    int64_t pitch; /* of the uncompressed rows */
    bool top_down, right_to_left;

    struct palette palette;       /* without colours, unless the pixels are indices */
    uint32_t masks[MAX_CHANNELS]; /* otherwise each channel's bits; 0 after the last channel */
    enum alpha_meaning alpha;

    uint64_t offset; /* of the pixels in the file */
    /* Where they are compressed: fills `rows`, which start as zeros. */
    bool (*decompress)(const struct bitmap *bitmap, struct bytes file, uint8_t *rows,
                       cuimg_error *error);
    int64_t least_bytes; /* that they can be compressed to */
    int background;      /* for decompress(): the index of pixels that the file leaves out */
};

/* The rest of a format's open(), once it has read the header and put what metadata it found into
 * the decoder. */
bool open_bitmap(struct decoder *decoder, const struct bitmap *bitmap, struct input *input,
                 const struct read_options *options, cuimg_error *error);

/* One field of a pixel, stretched from 0 to `white`. It rounds down, as Pillow does. */
static inline uint32_t field_value(uint32_t pixel, uint32_t mask, uint32_t white) {
    const int shift = __builtin_ctz(mask);
    return ((pixel & mask) >> shift) * white / (mask >> shift);
}
