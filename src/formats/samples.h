/* Between samples as files store them and as images hold them. */
#pragma once

#include "kernels/common/view.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "like CUDA, cuimg is little-endian");

/* Copies 16-bit samples from big-endian to native order, or back. Neither side need be aligned. */
void swap_samples(uint8_t *restrict to, const uint8_t *restrict from, int64_t count);

/* Gives each sample of 1, 2 or 4 bits, highest bits first, a byte of its own. */
void unpack_samples(uint8_t *restrict to, const uint8_t *restrict from, int64_t count, int bits);

/* Of 8- or 16-bit samples. */
uint32_t largest_sample(const uint8_t *row, int64_t count, enum sample_type type);
