// Inflate, stage 2: the whole block turns code lengths into decoding tables.
#pragma once

#include "kernels/png/inflate_input.cuh"

namespace inflate {

// What a code means, and how to step over it and its extra bits, in one word.
class Meaning {
  public:
    enum Flag : uint32_t {
        PLAIN = 0,
        LENGTH = 1 << 5,
        STOP = 1 << 6, // ends a thread's decoding: the end of the block, or one of these
        INVALID = STOP | 1 << 7,
        LONG_CODE = 1 << 13, // too long for the lookup table
    };

    Meaning() = default;
    DEVICE_FN Meaning(Flag flag, int code_bits, int base = 0, int extra_bits = 0)
        : word(flag | (code_bits + extra_bits) | code_bits << 8 | base << 16) {
    }

    DEVICE_FN bool is(Flag flag) const {
        return (word & flag) == flag;
    }
    DEVICE_FN unsigned all_bits() const {
        return word & 31;
    }
    DEVICE_FN int base() const {
        return static_cast<int>(word >> 16);
    }
    // `bits` start with the code.
    DEVICE_FN int value(uint32_t bits) const {
        return base() + static_cast<int>((bits & ~(~0U << all_bits())) >> (word >> 8 & 31));
    }

  private:
    uint32_t word;
};

// The fixed codes have two symbols more than may be used.
struct LiteralAlphabet {
    static constexpr int SYMBOLS = LITERAL_LENGTH_SYMBOLS + 2, LOOKUP_BITS = 11;
    static constexpr bool MAY_BE_TRIVIAL = true;

    static DEVICE_FN Meaning meaning(int symbol, int bits) {
        const int code = symbol - FIRST_LENGTH_SYMBOL;
        if (symbol <= END_OF_BLOCK)
            return {symbol == END_OF_BLOCK ? Meaning::STOP : Meaning::PLAIN, bits, symbol};
        if (symbol >= LITERAL_LENGTH_SYMBOLS)
            return {Meaning::INVALID, bits};
        return {Meaning::LENGTH, bits, length_base(code), length_extra_bits(code)};
    }
};

// Its values are distances less one, which fit 15 bits.
struct DistanceAlphabet {
    static constexpr int SYMBOLS = DISTANCE_SYMBOLS + 2, LOOKUP_BITS = 9;
    static constexpr bool MAY_BE_TRIVIAL = true;

    static DEVICE_FN Meaning meaning(int symbol, int bits) {
        if (symbol >= DISTANCE_SYMBOLS)
            return {Meaning::INVALID, bits};
        return {Meaning::PLAIN, bits, distance_base(symbol) - 1, distance_extra_bits(symbol)};
    }
};

// Its values are code lengths, or a count of repeats after one of these two offsets.
struct PrecodeAlphabet {
    static constexpr int SYMBOLS = PRECODE_SYMBOLS, LOOKUP_BITS = MAX_PRECODE_BITS;
    static constexpr bool MAY_BE_TRIVIAL = false;
    static constexpr int REPEATS = 1 << 8, ZEROS = 2 << 8;

    static DEVICE_FN Meaning meaning(int symbol, int bits) {
        switch (symbol) {
        case REPEAT_PREVIOUS:
            return {Meaning::PLAIN, bits, REPEATS + 3, 2};
        case REPEAT_ZERO:
            return {Meaning::PLAIN, bits, ZEROS + 3, 3};
        case REPEAT_ZERO_LONG:
            return {Meaning::PLAIN, bits, ZEROS + 11, 7};
        default:
            return {Meaning::PLAIN, bits, symbol};
        }
    }
};

// A canonical Huffman code. Read as 15-bit fractions, its codes rise with their length.
template <typename Alphabet>
class Code {
  public:
    // Called by the whole block. False for a code that zlib refuses: one that is over-subscribed,
    // or incomplete without being a lone code of one bit, or none.
    DEVICE_FN bool build(const uint8_t *lengths, int symbols) {
        // Warp n looks after the codes of n bits.
        static_assert(WARPS > MAX_CODE_BITS);
        const int bits = warp_index();
        unsigned members[GROUPS];
        int count = 0;
#pragma unroll
        for (int group = 0; group < GROUPS; group++) {
            const int symbol = group * WARP_LANES + lane_index();
            members[group] = warp_ballot(bits > 0 && symbol < symbols && lengths[symbol] == bits);
            count += __popc(members[group]);
        }
        if (lane_index() == 0)
            counts[bits] = count;
        block_barrier();

        const int shorter = lane_index() < bits ? counts[lane_index()] : 0;
        const int first_code = warp_sum(shorter << (MAX_CODE_BITS - lane_index() % WARPS));
        int index = warp_sum(shorter);
        if (lane_index() == 0) {
            ends[bits] = first_code + (count << (MAX_CODE_BITS - bits));
            index_offsets[bits] = index - (first_code >> (MAX_CODE_BITS - bits));
        }
#pragma unroll
        for (int group = 0; group < GROUPS; group++) {
            const unsigned lane_bit = 1U << lane_index();
            if (members[group] & lane_bit)
                sorted[index + __popc(members[group] & (lane_bit - 1))] =
                    Alphabet::meaning(group * WARP_LANES + lane_index(), bits);
            index += __popc(members[group]);
        }
        block_barrier();

        const int used = ends[MAX_CODE_BITS];
        if (used != WHOLE && !(Alphabet::MAY_BE_TRIVIAL && used == ends[1] && used < WHOLE))
            return false;
        for (int i = thread_index(); i < 1 << LOOKUP_BITS; i += THREADS)
            lookup[i] = search<1, LOOKUP_BITS>(i, Meaning::LONG_CODE);
        block_barrier();
        return true;
    }

    DEVICE_FN Meaning decode(uint32_t bits) const {
        const Meaning meaning = lookup[bits & ((1U << LOOKUP_BITS) - 1)];
        return meaning.is(Meaning::LONG_CODE)
                   ? search<LOOKUP_BITS + 1, MAX_CODE_BITS>(bits, Meaning::INVALID)
                   : meaning;
    }

  private:
    static constexpr int LOOKUP_BITS = Alphabet::LOOKUP_BITS;
    static constexpr int GROUPS = (Alphabet::SYMBOLS + WARP_LANES - 1) / WARP_LANES;
    static constexpr int WHOLE = 1 << MAX_CODE_BITS;

    // Looks among the codes of Shortest to Longest bits.
    template <int Shortest, int Longest>
    DEVICE_FN Meaning search(uint32_t bits, Meaning::Flag otherwise) const {
        const auto fraction = static_cast<int>(__brev(bits) >> (32 - MAX_CODE_BITS));
        int length = Shortest;
#pragma unroll
        for (int n = Shortest; n <= Longest; n++)
            length += fraction >= ends[n];
        if (length > Longest)
            return {otherwise, 0};
        return sorted[index_offsets[length] + (fraction >> (MAX_CODE_BITS - length))];
    }

    Meaning lookup[1 << LOOKUP_BITS];
    Meaning sorted[Alphabet::SYMBOLS];
    // For each length: how many codes have it, where they end, and what leads from one to `sorted`.
    int counts[WARPS], ends[WARPS], index_offsets[WARPS];
};

// A literal, a match, or a stop.
struct Symbol {
    Meaning meaning; // the literal, or why to stop
    int length;      // of its output
    int distance;    // 0 for a literal
};

struct BlockCodes {
    Code<LiteralAlphabet> literals;
    Code<DistanceAlphabet> distances;

    DEVICE_FN Symbol read(BitReader &reader) const {
        uint32_t bits = reader.peek();
        const Meaning first = literals.decode(bits);
        reader.skip(first.all_bits());
        if (!first.is(Meaning::LENGTH))
            return {first, 1, 0};
        const int length = first.value(bits);
        bits = reader.peek();
        const Meaning second = distances.decode(bits);
        reader.skip(second.all_bits());
        return {second, length, second.value(bits) + 1};
    }
};

} // namespace inflate
