/* Collects a row's samples from its tiles and planes, and gives each one, two or four bytes. */
#pragma once

#include "formats/tiff/slab.h"

static inline enum sample_type gathered_type(const struct tiff_storage *storage) {
    return storage->is_float ? SAMPLE_F32 : storage->bits > 8 ? SAMPLE_U16 : SAMPLE_U8;
}

/* Samples keep their values. Those of a segment that the file lacks are `no_data`. */
void gather_row(const struct slab *slab, int64_t y, float no_data, uint8_t *row);
