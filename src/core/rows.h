/* An image as a stream of rows. A decoder is one, a chain of steps makes one of another, and an
 * encoder drains one, so that a file passes through the cache a band at a time. */
#pragma once

#include "core/image.h"
#include "core/pool.h"

struct row_source {
    struct shape shape;
    /* Fills `band`. Calls go from the top down without gaps, and stop at the first failure. The
     * call that takes the last row also makes the final checks, such as a checksum. */
    bool (*read)(struct row_source *source, const struct view *band, cuimg_error *error);
    /* Frees the source, read or not. NULL where there is nothing to free. */
    void (*close)(struct row_source *source);
    /* Where every row already lies in memory, for use in place of read(); else data is NULL. */
    struct view resident;
};

/* A source of pixels that outlive it. It needs no closing. */
struct row_source resident_rows(struct shape shape, struct view pixels);

/* Takes NULL too. */
void rows_close(struct row_source *source);

/* Reads the whole source into a new image. */
bool rows_load(struct row_source *source, struct image *image, cuimg_error *error);

/* The bytes of a band that keeps the pool's threads busy and stays in their caches. */
int64_t band_bytes(const struct pool *pool);

/* Reads the whole source, and shows `visit` each band, which it must not change. */
typedef bool band_visitor(void *context, const struct view *band, cuimg_error *error);
bool rows_for_each_band(struct row_source *source, const struct pool *pool, band_visitor *visit,
                        void *context, cuimg_error *error);
