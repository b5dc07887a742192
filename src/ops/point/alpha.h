#pragma once

#include "core/vectorise.h"
#include "kernels/common/view.h"

/* For a loop that maps all of `count` samples alike: puts back those that are alpha. */
SPECIALISED void restore_alpha(struct layout layout, uint8_t *restrict to,
                               const uint8_t *restrict from, int64_t count) {
    if (!has_alpha(layout.channels))
        return;
    /* A pixel with alpha is a power of two bytes. */
    const uint8_t last = (uint8_t)(pixel_bytes(layout) - 1);
    const uint8_t colour = (uint8_t)(pixel_bytes(layout) - sample_bytes(layout.type));
    const int64_t size = count * sample_bytes(layout.type);
    uint8_t place = 0;
    for (int64_t i = 0; i < size; i++, place++) {
        const uint8_t mapped = to[i], original = from[i];
        to[i] = (uint8_t)(place & last) < colour ? mapped : original;
    }
}
