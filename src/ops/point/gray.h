#pragma once

#include "ops/plan.h"

extern const struct op_kind gray_op;

/* Adds nothing for an image that is gray already. */
bool plan_gray(struct plan *plan, cuimg_error *error);

/* For 8-bit RGB or RGBA, on which compilers spend more in shuffling than in summing. Returns how
 * many of the pixels it has done, which is none without AVX2. */
int64_t gray_with_avx2(uint8_t *to, const uint8_t *from, int64_t count, int channels);
