// Loads runs of pixels from any place in a row, in aligned pieces.
#pragma once

#include "kernels/common/packet.cuh"
#include "kernels/common/runs.cuh"

constexpr int PIECE_BYTES = 16; // the widest load or store

template <int Count>
using Bytes = Packet<uint8_t, Count>;

// Moving a pixel takes only its size, so RGBA8, gray+alpha16 and float gray share a kernel.
template <int PixelBytes>
struct Sized {
    static constexpr int BYTES = PixelBytes;
    // A run is the fewest pixels that fill whole pieces.
    static constexpr int RUN_BYTES = BYTES % 3 == 0 ? 3 * PIECE_BYTES : PIECE_BYTES;
    static constexpr int RUN_PIXELS = RUN_BYTES / BYTES;
    // The widest part of a pixel that never straddles two words.
    using Unit = std::conditional_t<BYTES % 4 == 0, uint32_t,
                                    std::conditional_t<BYTES % 2 == 0, uint16_t, uint8_t>>;
    static constexpr int UNITS = BYTES / sizeof(Unit);
    using Run = Packet<Unit, RUN_PIXELS * UNITS>;
    using Store = RunStore<uint8_t, RUN_BYTES, (RUN_BYTES > PIECE_BYTES)>;
};

template <typename To, typename From>
DEVICE_FN To repack(const From &from) {
    To to;
#pragma unroll
    for (int i = 0; i < To::WORDS; i++)
        to.words[i] = from.words[i];
    return to;
}

template <int Words, int Count>
DEVICE_FN void shift_words_if(bool condition, Bytes<Count> &packet) {
#pragma unroll
    for (int i = 0; i < Bytes<Count>::WORDS - Words; i++)
        packet.words[i] = condition ? packet.words[i + Words] : packet.words[i];
}

// Moves the bytes of a packet down by less than a piece, without indexing registers at run time.
template <int Count>
DEVICE_FN void shift_down(Bytes<Count> &packet, int bytes) {
    shift_words_if<2>(bytes & 8, packet);
    shift_words_if<1>(bytes & 4, packet);
#pragma unroll
    for (int i = 0; i < Bytes<Count>::WORDS - 1; i++)
        packet.words[i] = __funnelshift_r(packet.words[i], packet.words[i + 1], bytes % 4 * 8);
}

// The run that starts at pixel x of a row, in aligned pieces wherever it starts. What lies outside
// the row, on either side, is zero.
template <typename P>
DEVICE_FN typename P::Run load_run(const uint8_t *row, int64_t x, int64_t width) {
    const int64_t first = x * P::BYTES, length = width * P::BYTES;
    const int skew = static_cast<int>((reinterpret_cast<uintptr_t>(row) + first) % PIECE_BYTES);
    typename P::Run run;
    if (skew == 0 && first >= 0 && first + P::RUN_BYTES <= length) {
        run.load_aligned(row + first);
        return run;
    }
    Bytes<P::RUN_BYTES + PIECE_BYTES> around;
    if (first >= skew && first - skew + around.BYTES <= length) {
        around.load_aligned(row + first - skew);
        shift_down(around, skew);
        return repack<typename P::Run>(around);
    }
    const int begin = static_cast<int>(clamp64(-first, 0, P::RUN_BYTES));
    const int end = static_cast<int>(clamp64(length - first, 0, P::RUN_BYTES));
#pragma unroll
    for (int i = 0; i < P::RUN_BYTES; i++)
        around.set(i, i >= begin && i < end ? row[first + i] : 0);
    return repack<typename P::Run>(around);
}
