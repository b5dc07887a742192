/* Eight bytes, or sixty-four flags, at a time. The first of them is in a word's lowest bits. */
#pragma once

#include <string.h>

#include "kernels/common/qualifiers.h"

enum { WORD_BYTES = 8, WORD_BITS = 64 };

/* From any address. A GPU reads the two aligned words around it, so buffers need a margin. */
SHARED_FN uint64_t load_word(const uint8_t *bytes) {
#ifdef __CUDA_ARCH__
    const unsigned offset = (uintptr_t)bytes % WORD_BYTES;
    const uint64_t *words = (const uint64_t *)(bytes - offset);
    return words[0] >> (8 * offset) | words[1] << 1 << (WORD_BITS - 1 - 8 * offset);
#else
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
#endif
}

SHARED_FN int byte_of(uint64_t word, int index) {
    return (int)(word >> (8 * index) & 0xff);
}

/* Whether all eight bytes are the same. */
SHARED_FN bool is_flat(uint64_t word) {
    return word == (word << 8 | word >> (WORD_BITS - 8));
}

SHARED_FN uint32_t hash_word(uint64_t word, int bits) {
    const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);
    return (uint32_t)(word * golden_ratio >> (WORD_BITS - bits));
}

/* Of a word that is not zero. */
SHARED_FN int lowest_set_bit(uint64_t word) {
#ifdef __CUDA_ARCH__
    return __ffsll((long long)word) - 1;
#else
    return __builtin_ctzll(word);
#endif
}

/* Of a value that is not zero. */
SHARED_FN int floor_log2(uint32_t value) {
#ifdef __CUDA_ARCH__
    return 31 - __clz((int)value);
#else
    return 31 - __builtin_clz(value);
#endif
}

/* A word with its lowest `count` bits set; any count will do. */
SHARED_FN uint64_t lowest_bits(int count) {
    return count <= 0 ? 0 : count >= WORD_BITS ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

SHARED_FN int smaller(int a, int b) {
    return a < b ? a : b;
}

SHARED_FN int common_length(const uint8_t *a, const uint8_t *b, int limit) {
    for (int length = 0; length < limit; length += WORD_BYTES) {
        const uint64_t difference = load_word(a + length) ^ load_word(b + length);
        if (difference)
            return smaller(length + lowest_set_bit(difference) / 8, limit);
    }
    return limit;
}

/* Folds whole words into one, to be hashed. */
SHARED_FN uint64_t digest_words(const uint8_t *bytes, int size) {
    uint64_t digest = load_word(bytes);
    for (int i = WORD_BYTES; i < size; i += WORD_BYTES)
        digest = (digest << 13 | digest >> (WORD_BITS - 13)) + load_word(bytes + i);
    return digest;
}
