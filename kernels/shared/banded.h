/* The tables of the banded product. */
#pragma once

#include "kernels/shared/product_form.h"

/* One output is the sum over t < count of weights[offset + t] * input[first + t]. */
struct band {
    int32_t first, count;
    uint32_t offset;
};
