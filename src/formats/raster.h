/* Pixels that a file stores uncompressed, one row after another. */
#pragma once

#include "core/rows.h"
#include "core/sink.h"

/* The close() of a source that is a single allocation. */
void free_rows(struct row_source *source);

/* A source of rows that lie in the file just as an image holds them. */
struct row_source *raster_rows(struct shape shape, const uint8_t *pixels, cuimg_error *error);

/* Makes a file's row of an image's. */
typedef bool row_packer(uint8_t *to, const uint8_t *from, struct shape shape, cuimg_error *error);

/* Drains `rows` into rows of `size` bytes. Without a packer they are written as they are. */
bool write_raster(struct row_source *rows, row_packer *pack, int64_t size, struct sink *sink,
                  struct pool *pool, cuimg_error *error);
