/* gray for 8-bit pixels, on which compilers spend more in shuffling than in summing. */
#pragma once

#include <stdint.h>

/* Takes RGB or RGBA. Returns how many of the pixels it has done, which is none without AVX2. */
int64_t gray_with_avx2(uint8_t *to, const uint8_t *from, int64_t count, int channels);
