/* Between samples as files store them and as images hold them. */
#pragma once

#include "kernels/common/view.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "like CUDA, cuimg is little-endian");

/* Copies 16-bit samples from big-endian to native order, or back. Neither side need be aligned. */
void swap_samples(uint8_t *restrict to, const uint8_t *restrict from, int64_t count);

/* Gives each sample of 1, 2 or 4 bits, highest bits first, a byte of its own. */
void unpack_samples(uint8_t *restrict to, const uint8_t *restrict from, int64_t count, int bits);

/* The reverse for one bit, whose last byte is filled up with zeros. A sample's lowest bit tells
 * both white and index 1 from 0. */
void pack_lowest_bits(uint8_t *restrict to, const uint8_t *restrict from, int64_t count);

bool are_finite(const float *samples, int64_t count);

/* Of 8- or 16-bit samples. */
uint32_t largest_sample(const uint8_t *row, int64_t count, enum sample_type type);
