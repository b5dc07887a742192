/* PNG's row filters. A filtered byte is the raw byte minus its prediction, modulo 256. */
#pragma once

#include "kernels/common/view.h"

enum png_filter { FILTER_NONE, FILTER_SUB, FILTER_UP, FILTER_AVERAGE, FILTER_PAETH, PNG_FILTERS };

/* Each row is preceded by its filter's number. */
SHARED_FN int64_t png_filtered_size(struct shape shape) {
    return (row_bytes(shape) + 1) * shape.height;
}

/* The neighbour nearest to left + above - corner; the corner loses ties. That estimate lies as far
 * below the higher of the other two as the corner lies above the lower, and the other way round.
 * Put like this, no step needs more than a byte, so a vector holds the most. */
SHARED_FN uint8_t paeth(uint8_t left, uint8_t above, uint8_t corner) {
    const uint8_t low = left < above ? left : above;
    const uint8_t high = left < above ? above : left;
    const uint8_t raised = corner < low ? low : corner;
    const uint8_t between = raised < high ? raised : high;
    const uint8_t to_high = (uint8_t)(between - low);
    const uint8_t to_low = (uint8_t)(high - between);
    const uint8_t is_low = to_low <= (uint8_t)(to_high >> 1) ? UINT8_MAX : 0;
    const uint8_t is_high = to_high <= (uint8_t)(to_low >> 1) ? UINT8_MAX : 0;
    return (uint8_t)(between - (to_high & is_low) + (to_low & is_high));
}

SHARED_FN int png_prediction(enum png_filter filter, int left, int above, int corner) {
    switch (filter) {
    case FILTER_SUB:
        return left;
    case FILTER_UP:
        return above;
    case FILTER_AVERAGE:
        return (left + above) >> 1;
    case FILTER_PAETH:
        return paeth(left, above, corner);
    default:
        return 0;
    }
}
