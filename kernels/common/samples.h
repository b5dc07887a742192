/* Integer samples of a width that is a constant where these are inlined. */
#pragma once

#include "kernels/common/view.h"

SHARED_FN uint32_t load_sample(const uint8_t *row, int64_t index, enum sample_type type) {
    return type == SAMPLE_U8 ? row[index] : ((const uint16_t *)row)[index];
}

SHARED_FN void store_sample(uint8_t *row, int64_t index, enum sample_type type, uint32_t value) {
    if (type == SAMPLE_U8)
        row[index] = (uint8_t)value;
    else
        ((uint16_t *)row)[index] = (uint16_t)value;
}
