/* Compilers do not find the shuffles that reverse, repeat or transpose pixels, so these spell them
 * out on generic vectors. Every order of bytes is a constant once the loops are unrolled. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "core/vectorise.h"

enum { VECTOR_BYTES = 16 };

typedef uint8_t vector __attribute__((vector_size(VECTOR_BYTES)));

/* Byte i is byte order[i] of a followed by b. */
SPECIALISED vector shuffle(vector a, vector b, vector order) {
#ifdef __clang__
    vector picked;
    for (int i = 0; i < VECTOR_BYTES; i++)
        picked[i] = (order[i] & VECTOR_BYTES ? b : a)[order[i] % VECTOR_BYTES];
    return picked;
#else
    return __builtin_shuffle(a, b, order);
#endif
}

/* Moves items that lie `from_step` bytes apart, from byte `first` on, to lie `to_step` apart. */
SPECIALISED vector respace(vector items, int first, int from_step, int to_step) {
    vector order = {0};
#pragma GCC unroll VECTOR_BYTES
    for (int i = 0; i < VECTOR_BYTES; i++)
        order[i] = (uint8_t)(first + i / to_step * from_step + i % to_step) % VECTOR_BYTES;
    return shuffle(items, items, order);
}

/* Takes items from a and b in turn, out of their lower or their upper halves. */
SPECIALISED vector interleave(vector a, vector b, int size, bool upper) {
    vector order = {0};
#pragma GCC unroll VECTOR_BYTES
    for (int i = 0; i < VECTOR_BYTES; i++)
        order[i] = (uint8_t)(i / size % 2 * VECTOR_BYTES + upper * VECTOR_BYTES / 2 +
                             i / size / 2 * size + i % size);
    return shuffle(a, b, order);
}

SPECIALISED vector load_vector(const uint8_t *from) {
    vector bytes;
    memcpy(&bytes, from, sizeof bytes);
    return bytes;
}

/* Where pixels do not fill the vector, a later store overwrites the bytes after them. */
SPECIALISED void store_vector(uint8_t *to, vector bytes) {
    memcpy(to, &bytes, sizeof bytes);
}
