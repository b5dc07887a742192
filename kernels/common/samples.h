/* Samples of a type that is a constant where these are inlined. */
#pragma once

#include "kernels/common/view.h"

SHARED_FN uint32_t load_sample(const uint8_t *row, int64_t index, enum sample_type type) {
    return type == SAMPLE_U8 ? row[index] : ((const uint16_t *)row)[index];
}

/* Of any type. */
SHARED_FN float sample_as_float(const uint8_t *row, int64_t index, enum sample_type type) {
    return type == SAMPLE_F32 ? ((const float *)row)[index]
                              : (float)(int32_t)load_sample(row, index, type);
}

SHARED_FN void store_sample(uint8_t *row, int64_t index, enum sample_type type, uint32_t value) {
    if (type == SAMPLE_U8)
        row[index] = (uint8_t)value;
    else
        ((uint16_t *)row)[index] = (uint16_t)value;
}
