// Inflate, stage 3: reads what a block says before its data, and builds its codes.
#pragma once

#include "kernels/png/inflate_codes.cuh"

namespace inflate {

constexpr int MAX_LENGTHS = LiteralAlphabet::SYMBOLS + DistanceAlphabet::SYMBOLS;
// The type and three counts, the precode, then each length in a longest code with its extra bits.
constexpr int MAX_HEADER_BITS = 17 + 3 * PRECODE_SYMBOLS + 2 * MAX_PRECODE_BITS * MAX_LENGTHS;

struct HeaderScratch {
    Code<PrecodeAlphabet> precode;
    uint8_t precode_lengths[PRECODE_SYMBOLS];
    uint8_t lengths[MAX_LENGTHS];
    int end; // where the lengths ended, or -1 if they are wrong
};

DEVICE_FN bool build_codes(BlockCodes &codes, const uint8_t *lengths, int literals, int distances) {
    return lengths[END_OF_BLOCK] > 0 && codes.literals.build(lengths, literals) &&
           codes.distances.build(lengths + literals, distances);
}

// RFC 1951, section 3.2.6.
DEVICE_FN bool use_fixed_codes(BlockCodes &codes, HeaderScratch &scratch) {
    const int i = thread_index();
    if (i < MAX_LENGTHS)
        scratch.lengths[i] = i < 144 ? 8 : i < 256 ? 9 : i < 280 ? 7 : i < 288 ? 8 : 5;
    block_barrier();
    return build_codes(codes, scratch.lengths, LiteralAlphabet::SYMBOLS, DistanceAlphabet::SYMBOLS);
}

// The only part of a block that one thread must do alone. The lengths start as zeros.
DEVICE_FN bool read_lengths(HeaderScratch &scratch, BitReader &reader, int count) {
    int previous = -1;
    for (int i = 0; i < count;) {
        const uint32_t bits = reader.peek();
        const Meaning meaning = scratch.precode.decode(bits);
        reader.skip(meaning.all_bits());
        if (meaning.base() < PrecodeAlphabet::REPEATS) {
            scratch.lengths[i++] = static_cast<uint8_t>(previous = meaning.base());
            continue;
        }
        const int end = i + meaning.value(bits) % PrecodeAlphabet::REPEATS;
        if (meaning.base() >= PrecodeAlphabet::ZEROS)
            previous = 0;
        if (previous < 0 || end > count)
            return false;
        for (; previous > 0 && i < end; i++)
            scratch.lengths[i] = static_cast<uint8_t>(previous);
        i = end;
    }
    return true;
}

// Every thread has a reader just after the block's type. Gives where the header ends, or -1.
DEVICE_FN int read_dynamic_codes(BlockCodes &codes, HeaderScratch &scratch,
                                 const StagedInput &staged, BitReader reader) {
    const int literals = FIRST_LENGTH_SYMBOL + reader.take(5);
    const int distances = 1 + reader.take(5);
    const int precode_count = 4 + reader.take(4);
    if (literals > LITERAL_LENGTH_SYMBOLS || distances > DISTANCE_SYMBOLS)
        return -1;

    const int i = thread_index();
    if (i < MAX_LENGTHS)
        scratch.lengths[i] = 0;
    if (i < PRECODE_SYMBOLS)
        scratch.precode_lengths[precode_symbol_at(i)] = static_cast<uint8_t>(
            i < precode_count ? BitReader(staged, reader.position() + 3 * i).take(3) : 0);
    block_barrier();
    if (!scratch.precode.build(scratch.precode_lengths, PRECODE_SYMBOLS))
        return -1;

    if (i == 0) {
        BitReader lengths(staged, reader.position() + 3 * precode_count);
        scratch.end =
            read_lengths(scratch, lengths, literals + distances) ? lengths.position() : -1;
    }
    block_barrier();
    return scratch.end >= 0 && build_codes(codes, scratch.lengths, literals, distances)
               ? scratch.end
               : -1;
}

} // namespace inflate
