/* Integer helpers for sizes and coordinates. */
#pragma once

#include "kernels/common/qualifiers.h"

SHARED_FN int64_t min64(int64_t a, int64_t b) {
    return a < b ? a : b;
}

SHARED_FN int64_t max64(int64_t a, int64_t b) {
    return a > b ? a : b;
}

SHARED_FN int64_t clamp64(int64_t value, int64_t low, int64_t high) {
    return min64(max64(value, low), high);
}

SHARED_FN int64_t ceil_div(int64_t value, int64_t divisor) {
    return (value + divisor - 1) / divisor;
}

SHARED_FN int64_t round_up(int64_t value, int64_t multiple) {
    return ceil_div(value, multiple) * multiple;
}
