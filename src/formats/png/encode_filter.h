/* The encoder's first stage: rows of pixels become the stream of filtered rows. */
#pragma once

#include "core/pool.h"
#include "kernels/common/view.h"

/* The shape of the rows as the file holds them: a bilevel image has eight pixels to a byte. */
struct shape stored_shape(struct shape shape, bool bilevel);

struct filter_job {
    struct shape shape;
    bool bilevel;
    const struct view *band;
    const uint8_t *row_above; /* the band, unless that starts the image */
    uint8_t *stream;          /* receives each row's filter type and filtered bytes */
};

void filter_band(struct filter_job job, struct pool *pool);
