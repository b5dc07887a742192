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

/* Where a page's strips lie. It starts as zeros, and is to be freed even after a failure. */
struct strip_list {
    int64_t rows_each, count;
    uint64_t *offsets, *sizes;
};

void strip_list_free(struct strip_list *list);

/* Drains `rows`. */
bool write_strips(const struct tiff_builder *builder, struct strip_list *list,
                  struct row_source *rows, struct strip_coding coding, struct pool *pool,
                  cuimg_error *error);

/* In place of that, for strips that were written to memory, from its start. */
bool move_strips(const struct tiff_builder *builder, struct strip_list *list, struct bytes strips,
                 cuimg_error *error);

/* Puts the tags for the list into `fields`, which uses it up. */
bool put_strip_list(const struct tiff_builder *builder, struct buffer *fields,
                    struct strip_list *list, cuimg_error *error);
