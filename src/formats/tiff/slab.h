/* The decoded segments that some rows of the picture lie in. They are decoded on all threads. */
#pragma once

#include "core/pool.h"
#include "formats/tiff/segments.h"

/* A piece is a segment, or some rows of a strip that is too large to hold. */
struct slab {
    const struct isolated_page *page;
    const struct tiff_storage *storage;
    struct pool *pool;
    int64_t piece_height, piece_bytes;
    int64_t pieces_down; /* at most */
    bool in_order;       /* each plane has its own decoder, which goes on where it stopped */
    int worker_count;

    struct row_range rows;
    uint8_t *pieces;
    struct slab_worker *workers;
};

/* Takes no memory yet. */
struct slab plan_slab(const struct isolated_page *page, const struct tiff_storage *storage,
                      struct pool *pool);
uint64_t slab_bytes(const struct slab *slab);

/* Moves on to the rows that follow. */
bool slab_advance(struct slab *slab, cuimg_error *error);

/* The line that holds row y in that column of segments; NULL if the file lacks the segment. */
const uint8_t *slab_line(const struct slab *slab, int64_t y, int64_t column, int plane);

void slab_free(struct slab *slab);
