/* From a PNG's stored rows to an image's: whole bytes, native order, colours and alpha. */
#pragma once

#include "formats/png/parser.h"

struct expansion {
    const struct png_file *png;
    struct layout layout;     /* of the image */
    uint8_t gray_factor;      /* which stretches gray of under 8 bits to the full range */
    cuimg_warnings *warnings; /* hear of an index beyond the palette */
};

struct expansion plan_expansion(const struct png_file *png, const struct read_options *options);

/* Whether expanding needs no more than the byte order changed, and checks nothing. */
bool stores_plain_samples(const struct expansion *expansion);

void expand_row(const struct expansion *expansion, uint8_t *row, const uint8_t *stored);
