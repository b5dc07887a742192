/* Compresses a picture's rows into strips, on all threads. */
#pragma once

#include "formats/tiff/builder.h"

struct strip_coding {
    int bits, predictor;
    bool inverted; /* of one bit: black is 1 */
    int compression;
    bool must_be_finite;
    const struct palette *expanded; /* whose RGBA takes the place of each index, or NULL */
};

/* Drains `rows`, and puts the tags that list the strips into `fields`. */
bool write_strips(const struct tiff_builder *builder, struct buffer *fields,
                  struct row_source *rows, struct strip_coding coding, struct pool *pool,
                  cuimg_error *error);
