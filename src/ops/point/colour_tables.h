/* What a conversion to sRGB needs, found by asking Little CMS about sample colours. */
#pragma once

#include "core/memory.h"
#include "kernels/ops/point/srgb.h"

/* One allocation. */
struct colour_tables {
    struct colour_map map;
    size_t size; /* of the values, in bytes */
    _Alignas(CACHE_LINE) float values[];
};

/* For an RGB or gray ICC profile, and the perceptual intent. Gray samples stand for the neutrals of
 * an RGB profile, and each channel of RGB follows a gray one. */
struct colour_tables *make_colour_tables(struct bytes profile, struct layout layout,
                                         cuimg_error *error);
