/* Operations that put the picture on a new canvas. Both record the move in the plan. */
#pragma once

#include <string.h>

#include "kernels/ops/geometry/warp.h"
#include "ops/geometry/geometry.h"

/* `canvas` has the canvas's size, and the place on it of the picture, which must fit. */
bool plan_pad(struct plan *plan, struct rectangle canvas, const struct surround *around,
              cuimg_error *error);

/* False if the matrix has no inverse. */
bool invert_homography(const struct homography *matrix, struct homography *inverse);

/* `forward` takes input pixel centres, which are whole numbers, to the output's, and has an
 * inverse. */
bool plan_warp(struct plan *plan, const struct homography *forward, int64_t width, int64_t height,
               const struct warp_params *params, cuimg_error *error);

/* Around the taps of an area of the output. False where the horizon crosses the area. */
bool find_warp_box(const struct homography *map, struct warp_box area, int count,
                   struct warp_box *box);

/* The CPU's loop. */
extern const size_t warp_scratch_size;
void warp_band(const struct op *op, const struct task *task, void *scratch);

/* Writes `size` bytes of the fill, which are whole pixels. */
static inline void write_fill(uint8_t *to, int64_t size, const struct surround *around) {
    if (size < FILL_BYTES) {
        memcpy(to, around->fill, (size_t)size);
        return;
    }
    const struct surround own = *around; /* which no store can change */
    for (int64_t at = 0; at < size - FILL_BYTES; at += FILL_BYTES)
        memcpy(to + at, own.fill, FILL_BYTES);
    memcpy(to + size - FILL_BYTES, own.fill, FILL_BYTES);
}

/* The rows of a picture `height` tall that stand in for `wanted`, which may lie beyond it. Neither
 * end falls as `wanted` moves down within `all`. */
static inline struct row_range rows_standing_in(struct row_range wanted, struct row_range all,
                                                int64_t height, enum border border) {
    if (border == BORDER_MIRROR)
        wanted = make_rows(min64(wanted.first, 2 * height - 1 - all.end),
                           max64(wanted.end, 1 - all.first));
    return make_rows(clamp64(wanted.first, 0, height - 1), clamp64(wanted.end, 1, height));
}
