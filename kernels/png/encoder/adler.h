/* Adler-32 as a sum to which chunks add their shares in any order. */
#pragma once

#include "kernels/png/encoder/chunking.h"

struct adler_sums {
    uint64_t plain;    /* of the bytes */
    uint64_t weighted; /* of each byte times its distance from the end, where the last has 1 */
};

/* Turns the sums over a chunk alone into its share of the stream's. */
SHARED_FN struct adler_sums adler_share(const struct chunk *chunk, struct adler_sums own) {
    const uint64_t after = (uint64_t)chunk->bytes_after % ADLER_MODULUS;
    const struct adler_sums share = {own.plain % ADLER_MODULUS,
                                     (own.weighted + own.plain * after) % ADLER_MODULUS};
    return share;
}

SHARED_FN uint32_t adler_checksum(struct adler_sums shares, int64_t stream_size) {
    const uint64_t low = (1 + shares.plain) % ADLER_MODULUS;
    const uint64_t high = ((uint64_t)stream_size + shares.weighted) % ADLER_MODULUS;
    return (uint32_t)(high << 16 | low);
}
