// Inflate, stage 1: brings a stretch of the stream into shared memory, and reads bits from there.
#pragma once

#include "kernels/common/packet.cuh"
#include "kernels/png/deflate.h"

namespace inflate {

constexpr int WARPS = 16, THREADS = WARPS * WARP_LANES;

// The most that one thread decodes in a round. A round then covers a typical block of zlib's.
constexpr int MAX_SPAN_BITS = 17 * 32;
// A symbol of up to 48 bits may start on the last bit of a stretch, and a reader is two words
// ahead.
constexpr int OVERRUN_BITS = 48 + 64;

using InputPiece = Packet<uint8_t, 16>;
constexpr int PIECE_BITS = 8 * InputPiece::BYTES;

struct alignas(16) StagedInput {
    // One piece more for a stretch that starts within a piece, and one for the overrun.
    uint32_t words[(THREADS * MAX_SPAN_BITS / PIECE_BITS + 2) * InputPiece::WORDS];
};
static_assert(OVERRUN_BITS <= PIECE_BITS);

DEVICE_FN int thread_index() {
    return static_cast<int>(threadIdx.x);
}

DEVICE_FN int warp_index() {
    return thread_index() / WARP_LANES;
}

struct Stream {
    const uint8_t *bytes;
    int size;
    int position; // in bits

    DEVICE_FN int bits_left() const {
        return 8 * size - position;
    }

    // The block stages the next `bits`, and gets the place of the first among the staged ones.
    // Beyond the stream's end they are zeros, so only the position needs checking afterwards.
    DEVICE_FN int stage(StagedInput &staged, int bits) const {
        const int first = position % PIECE_BITS;
        block_barrier();
        for (int i = thread_index(); i * PIECE_BITS < first + bits + OVERRUN_BITS; i += THREADS) {
            InputPiece piece;
            piece.load(bytes, int64_t{position / PIECE_BITS + i} * InputPiece::BYTES, size);
            piece.store_aligned(&staged.words[i * InputPiece::WORDS]);
        }
        block_barrier();
        return first;
    }
};

class BitReader {
  public:
    DEVICE_FN BitReader(const StagedInput &staged, int start)
        : words(staged.words), at(start), low(words[at / 32]), high(words[at / 32 + 1]) {
    }

    DEVICE_FN int position() const {
        return static_cast<int>(at);
    }
    // The next 32 bits, the first of them lowest.
    DEVICE_FN uint32_t peek() const {
        return __funnelshift_r(low, high, at);
    }
    // Fewer than 32.
    DEVICE_FN void skip(unsigned bits) {
        const unsigned next = at + bits;
        if ((next ^ at) & 32) {
            low = high;
            high = words[next / 32 + 1];
        }
        at = next;
    }
    DEVICE_FN int take(unsigned bits) {
        const uint32_t value = peek() & ((1U << bits) - 1);
        skip(bits);
        return static_cast<int>(value);
    }

  private:
    const uint32_t *words;
    unsigned at;
    uint32_t low, high;
};

} // namespace inflate
