/* PNG's row filters. A filtered byte is the raw byte minus its prediction, modulo 256. */
#pragma once

#include "kernels/shared/qualifiers.h"

enum png_filter { FILTER_NONE, FILTER_SUB, FILTER_UP, FILTER_AVERAGE, FILTER_PAETH, PNG_FILTERS };

SHARED_FN int magnitude(int value) {
    return value < 0 ? -value : value;
}

/* The neighbour nearest to left + above - corner; ties go to the earlier argument. */
SHARED_FN int paeth(int left, int above, int corner) {
    const int from_left = magnitude(above - corner);
    const int from_above = magnitude(left - corner);
    const int from_corner = magnitude(left + above - 2 * corner);
    if (from_left <= from_above && from_left <= from_corner)
        return left;
    return from_above <= from_corner ? above : corner;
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
