// The JPEG standard's example Huffman codes (its tables K.3 to K.6), which libjpeg uses by default,
// and the coding of one block with them.
#pragma once

#include "kernels/common/intrinsics.cuh"
#include "kernels/jpeg/jpeg.h"

namespace jpeg_encoder {

constexpr int DC_SIZES = 12, AC_SIZES = 11, RUNS = 16;

// An entry has the codeword, moved up to make room for the value's bits, above the length of both.
constexpr int LENGTH_BITS = 5;

struct Codes {
    uint32_t dc[DC_SIZES];
    uint32_t ac[RUNS * AC_SIZES];
};

constexpr __host__ __device__ int ac_index(int symbol) {
    return symbol / 16 * AC_SIZES + symbol % 16;
}

// Hands out canonical codewords, from the shortest on.
class Codewords {
  public:
    constexpr uint32_t next_entry(int code_bits, int value_bits) {
        codeword <<= code_bits - length;
        length = code_bits;
        return codeword++ << value_bits << LENGTH_BITS | (code_bits + value_bits);
    }

  private:
    uint32_t codeword = 0;
    int length = 0;
};

struct ShortCode {
    int bits;
    std::initializer_list<int> symbols;
};

// The AC symbols that are not listed have the longest codewords, in ascending order.
constexpr Codes make_codes(const int (&dc_bits)[DC_SIZES], std::initializer_list<ShortCode> ac) {
    Codes codes = {};
    Codewords dc_words, ac_words;
    for (int size = 0; size < DC_SIZES; size++)
        codes.dc[size] = dc_words.next_entry(dc_bits[size], size);
    for (const ShortCode &code : ac)
        for (const int symbol : code.symbols)
            codes.ac[ac_index(symbol)] = ac_words.next_entry(code.bits, symbol % 16);
    for (int i = 0; i < RUNS * AC_SIZES; i++)
        if (i % AC_SIZES > 0 && !codes.ac[i])
            codes.ac[i] = ac_words.next_entry(JPEG_MAX_CODE_BITS, i % AC_SIZES);
    return codes;
}

struct CodePair {
    Codes luma, chroma;
};

__device__ constexpr CodePair STANDARD_CODES = {
    make_codes({2, 3, 3, 3, 3, 3, 4, 5, 6, 7, 8, 9}, {{2, {0x01, 0x02}},
                                                      {3, {0x03}},
                                                      {4, {0x00, 0x04, 0x11}},
                                                      {5, {0x05, 0x12, 0x21}},
                                                      {6, {0x31, 0x41}},
                                                      {7, {0x06, 0x13, 0x51, 0x61}},
                                                      {8, {0x07, 0x22, 0x71}},
                                                      {9, {0x14, 0x32, 0x81, 0x91, 0xa1}},
                                                      {10, {0x08, 0x23, 0x42, 0xb1, 0xc1}},
                                                      {11, {0x15, 0x52, 0xd1, 0xf0}},
                                                      {12, {0x24, 0x33, 0x62, 0x72}},
                                                      {15, {0x82}}}),
    make_codes({2, 2, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11},
               {{2, {0x00, 0x01}},
                {3, {0x02}},
                {4, {0x03, 0x11}},
                {5, {0x04, 0x05, 0x21, 0x31}},
                {6, {0x06, 0x12, 0x41, 0x51}},
                {7, {0x07, 0x61, 0x71}},
                {8, {0x13, 0x22, 0x32, 0x81}},
                {9, {0x08, 0x14, 0x42, 0x91, 0xa1, 0xb1, 0xc1}},
                {10, {0x09, 0x23, 0x33, 0x52, 0xf0}},
                {11, {0x15, 0x62, 0x72, 0xd1}},
                {12, {0x0a, 0x16, 0x24, 0x34}},
                {14, {0xe1}},
                {15, {0x25, 0xf1}}})};

// A quantised block.
struct Coefficients {
    int dc_step;         // from the component's block before
    uint32_t nonzero[2]; // a bit for each AC value, in coded order
};

// `by_size` holds the entries for each size of value. A negative value is written less one.
template <typename Put>
DEVICE_FN void put_value(const uint32_t *by_size, int value, Put &put) {
    const int size = 32 - __clz(abs(value));
    const uint32_t entry = by_size[size];
    const uint32_t bits = uint32_t(value + (value >> 31)) & ((1U << size) - 1);
    put(entry >> LENGTH_BITS | bits, int(entry % (1U << LENGTH_BITS)));
}

// Calls put(bits, length) for each symbol. ac_value(i) gives coefficient i in coded order.
template <typename AcValue, typename Put>
DEVICE_FN void code_block(const Codes &codes, const Coefficients &block, AcValue ac_value,
                          Put put) {
    put_value(codes.dc, block.dc_step, put);
    int next = 1;
#pragma unroll
    for (int half = 0; half < 2; half++) {
        for (uint32_t rest = block.nonzero[half]; rest; rest &= rest - 1) {
            const int index = 32 * half + __ffs(rest) - 1;
            int run = index - next;
#pragma unroll 1
            for (; run >= RUNS; run -= RUNS)
                put_value(codes.ac + ac_index(JPEG_SIXTEEN_ZEROS), 0, put);
            put_value(codes.ac + run * AC_SIZES, ac_value(index), put);
            next = index + 1;
        }
    }
    if (next < JPEG_BLOCK_SIZE)
        put_value(codes.ac + ac_index(JPEG_END_OF_BLOCK), 0, put);
}

} // namespace jpeg_encoder
