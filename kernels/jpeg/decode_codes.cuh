// Huffman codes in the form that the kernels look up, and the reader of unstuffed bits.
#pragma once

#include "kernels/common/intrinsics.cuh"
#include "kernels/jpeg/decode.h"

namespace jpeg_decoder {

// What a code means. It covers the bits of the value that follows it too.
struct Symbol {
    uint32_t fields; // which fit 16 bits

    static DEVICE_FN Symbol make(uint32_t bits, uint32_t value_bits, uint32_t advance) {
        return {bits | value_bits << 5 | advance << 9};
    }
    // Stands for a code that the table lacks: a value beyond the end of any block.
    static DEVICE_FN Symbol invalid() {
        return make(1, 1, JPEG_BLOCK_SIZE);
    }

    DEVICE_FN uint32_t bits() const {
        return fields & 31;
    }
    DEVICE_FN uint32_t value_bits() const {
        return fields >> 5 & 15;
    }
    // From the coefficient before to this one, in zigzag order.
    DEVICE_FN uint32_t advance() const {
        return fields >> 9;
    }
    // `window` starts with the code.
    DEVICE_FN int value(uint32_t window) const {
        return jpeg_value(window >> (32 - bits()), value_bits());
    }
};

// Most codes are looked up by their first HEAD_BITS. Long codes are the highest, so the last
// TAIL_ENTRIES values of 16 bits have an entry each, which in usual tables leaves few to search
// for.
constexpr int HEAD_BITS = 10, TAIL_ENTRIES = 512;
constexpr int TAIL_START = (1 << JPEG_MAX_CODE_BITS) - TAIL_ENTRIES;
constexpr int HEAD_ENTRIES = TAIL_START >> (JPEG_MAX_CODE_BITS - HEAD_BITS);

struct alignas(16) Code {
    uint16_t quick[HEAD_ENTRIES + TAIL_ENTRIES]; // symbols, or zero where it takes a search
    jpeg_code_ranges ranges;
    uint16_t symbols[JPEG_MAX_SYMBOLS]; // whose bits() leave the code out

    DEVICE_FN Symbol symbol_of(uint32_t window, uint32_t length) const {
        if (length > JPEG_MAX_CODE_BITS)
            return Symbol::invalid();
        return {symbols[jpeg_symbol_place(&ranges, window, length)] + length};
    }

    DEVICE_FN Symbol decode(uint32_t window) const {
        const int head = static_cast<int>(window >> (32 - HEAD_BITS));
        const int tail = static_cast<int>(window >> 16) - TAIL_START + HEAD_ENTRIES;
        const Symbol symbol = {quick[max(head, tail)]};
        return symbol.fields ? symbol
                             : symbol_of(window, jpeg_code_length(&ranges, window, HEAD_BITS + 1));
    }
};

struct ComponentCodes {
    Code dc, ac;
};

// All threads of the block take part. A barrier must follow.
template <typename T>
DEVICE_FN void block_copy(T *to, const T *from, uint32_t count = 1) {
    static_assert(alignof(T) == sizeof(uint4));
    for (uint32_t i = threadIdx.x; i < count * (sizeof(T) / sizeof(uint4)); i += blockDim.x)
        reinterpret_cast<uint4 *>(to)[i] = reinterpret_cast<const uint4 *>(from)[i];
}

// The stream is held in words whose highest bit comes first.
class BitReader {
  public:
    DEVICE_FN BitReader(const uint32_t *stream, uint32_t first_bit)
        : words(stream), bit(first_bit), high(word(0)), low(word(1)), ahead(word(2)) {
    }

    DEVICE_FN uint32_t position() const {
        return bit;
    }

    // The next 32 bits.
    DEVICE_FN uint32_t window() const {
        return __funnelshift_l(low, high, bit);
    }

    DEVICE_FN void skip(Symbol symbol) {
        const uint32_t before = bit;
        bit += symbol.bits();
        if ((before ^ bit) & 32) {
            high = low;
            low = ahead;
            ahead = word(2);
        }
    }

  private:
    DEVICE_FN uint32_t word(uint32_t distance) const {
        return __ldg(words + bit / 32 + distance);
    }

    const uint32_t *words;
    uint32_t bit, high, low, ahead;
};

} // namespace jpeg_decoder
