// CRC-32 by many threads. A remainder is a polynomial with its highest power in bit 0. It is linear
// in the message, so each thread can keep its own for every CRC_THREADS-th word, and at the end
// multiply it by x to the number of bits that followed.
#pragma once

#include "kernels/common/intrinsics.cuh"
#include "kernels/common/qualifiers.h"

constexpr int CRC_THREADS = 256;
constexpr uint32_t CRC_POLYNOMIAL = 0xedb88320, CRC_ONE = 0x80000000;

SHARED_FN constexpr uint32_t crc_shift(uint32_t remainder, int bits) {
    for (int i = 0; i < bits; i++)
        remainder = remainder >> 1 ^ (remainder & 1 ? CRC_POLYNOMIAL : 0);
    return remainder;
}

SHARED_FN constexpr uint32_t crc_multiply(uint32_t a, uint32_t b) {
    uint32_t product = 0;
    for (int i = 0; i < 32; i++)
        product = crc_shift(product, 1) ^ (a >> i & 1 ? b : 0);
    return product;
}

struct CrcTables {
    uint32_t word_shifts[CRC_THREADS + 1] = {CRC_ONE}; // x to the bits of so many words
    uint32_t round_shift[4][256] = {}; // each byte of a remainder, times the last of those

    constexpr CrcTables() {
        for (int i = 1; i <= CRC_THREADS; i++)
            word_shifts[i] = crc_shift(word_shifts[i - 1], 32);
        for (int place = 0; place < 4; place++) {
            uint32_t *table = round_shift[place];
            for (uint32_t bit = 1; bit < 256; bit *= 2) {
                const uint32_t product = crc_multiply(bit << 8 * place, word_shifts[CRC_THREADS]);
                for (uint32_t lower = 0; lower < bit; lower++)
                    table[bit + lower] = product ^ table[lower];
            }
        }
    }
};

static __device__ constexpr CrcTables CRC_TABLES;

class CrcShare {
  public:
    // The thread's next word, CRC_THREADS after its last.
    DEVICE_FN void add(uint32_t word) {
#pragma unroll
        for (int place = 0; place < 4; place++)
            word ^= CRC_TABLES.round_shift[place][remainder >> 8 * place & 0xff];
        remainder = word;
    }

    // Its part of the whole remainder, where the message has `words` from the thread's last on.
    DEVICE_FN uint32_t at_end(int words) const {
        return crc_multiply(remainder, CRC_TABLES.word_shifts[words]);
    }

  private:
    uint32_t remainder = 0;
};
