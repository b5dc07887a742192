// Inflate, stage 5: turns settled spans into bytes.
//
// Threads decode their spans into marks, of which there is room for one for each output byte. A
// match marks only its first byte, and each later one that starts a warp's row of 32. The marks lie
// in global memory, so that a whole round's fit and all threads work at once. The block then takes
// a strip of them at a time: it spreads the marks, reads what lies before the strip from the
// output, and follows references within the strip by pointer jumping in shared memory.
#pragma once

#include "kernels/png/decode.h"
#include "kernels/png/inflate_spans.cuh"

namespace inflate {

constexpr int CELLS_PER_THREAD = 8, STRIP_CELLS = THREADS * CELLS_PER_THREAD;
static_assert(INFLATE_TILE_BYTES % WARP_LANES == 0, "a tile starts with a mark");

// A mark is a byte, or EMPTY, or REFERENCE plus a distance less one. A cell is a byte, or REFERENCE
// plus the index of another cell.
constexpr unsigned EMPTY = 0x100, REFERENCE = 0x8000;

struct Strip {
    uint16_t cells[STRIP_CELLS];
};

// Each thread keeps the share of the Adler-32 for the bytes that it wrote.
struct Output {
    uint8_t *bytes;
    int size;
    int position = 0;
    uint32_t sum = 0;
    uint64_t weighted_sum = 0;
    bool reached_before_start = false;

    // Those of the tile that starts at `position`. All are EMPTY between tiles.
    DEVICE_FN uint16_t *marks() const {
        return reinterpret_cast<uint16_t *>(bytes + inflate_marks_offset(size));
    }

    DEVICE_FN void clear_marks() const {
        for (int i = thread_index(); i < min(size, int{INFLATE_TILE_BYTES}); i += THREADS)
            marks()[i] = EMPTY;
    }

    DEVICE_FN void put(int at, uint32_t byte) {
        bytes[at] = static_cast<uint8_t>(byte);
        sum += byte;
        weighted_sum += uint64_t{byte} * static_cast<uint32_t>(size - at);
    }

    // Called by the whole block, once all bytes are written.
    DEVICE_FN uint32_t adler32(uint32_t (&warp_totals)[WARPS]) const {
        uint32_t low, high;
        block_exclusive_sum(sum % ADLER_MODULUS, warp_totals, low);
        block_exclusive_sum(static_cast<uint32_t>(weighted_sum % ADLER_MODULUS), warp_totals, high);
        return (high + size) % ADLER_MODULUS << 16 | (low + 1) % ADLER_MODULUS;
    }
};

// Decodes one span, pausing at the end of each tile. Positions count from the round's first byte.
class SpanWriter {
  public:
    DEVICE_FN SpanWriter(const StagedInput &staged, const Span &span, int first)
        : reader(staged, span.start), at(first), end(first + span.bytes) {
    }

    DEVICE_FN void mark_tile(const BlockCodes &codes, int tile_start, Output &output) {
        const int pause = min(end, tile_start + INFLATE_TILE_BYTES);
        uint16_t *marks = output.marks();
        while (at < pause) {
            if (remaining == 0) {
                const Symbol symbol = codes.read(reader);
                mark = symbol.distance ? REFERENCE + symbol.distance - 1 : symbol.meaning.base();
                remaining = symbol.length;
                if (symbol.distance > output.position + (at - tile_start)) {
                    output.reached_before_start = true;
                    mark = 0;
                }
            }
            marks[at - tile_start] = static_cast<uint16_t>(mark);
            const int step = min(remaining, WARP_LANES - (at & (WARP_LANES - 1)));
            at += step;
            remaining -= step;
        }
    }

  private:
    BitReader reader;
    int at, end;
    int remaining = 0; // of the last symbol's bytes
    unsigned mark = EMPTY;
};

// Cell i of the strip that starts at the output's position.
DEVICE_FN unsigned spread_and_fetch(unsigned own_mark, int i, const Output &output) {
    const unsigned marked_so_far =
        warp_ballot(own_mark != EMPTY) & (ALL_LANES >> (31 - lane_index()));
    const unsigned mark = warp_read(own_mark, 31 - __clz(static_cast<int>(marked_so_far)));
    const int source = i + static_cast<int>(REFERENCE - 1 - mark);
    const unsigned within = mark >= REFERENCE ? REFERENCE + source : mark;
    return mark >= REFERENCE && source < 0 ? output.bytes[output.position + source] : within;
}

// A thread's cells lie THREADS apart.
using Cells = unsigned[CELLS_PER_THREAD];

DEVICE_FN int cell_index(int k) {
    return k * THREADS + thread_index();
}

// Shows the cells to the block, and tells whether any is still a reference.
DEVICE_FN bool publish(Strip &strip, const Cells &cells) {
    unsigned any = 0;
#pragma unroll
    for (int k = 0; k < CELLS_PER_THREAD; k++) {
        strip.cells[cell_index(k)] = static_cast<uint16_t>(cells[k]);
        any |= cells[k];
    }
    return any >= REFERENCE;
}

// References only point backwards, and each turn makes them reach HOPS + 1 times as far.
DEVICE_FN void follow_references(Strip &strip, Cells &cells) {
    constexpr int HOPS = 3;
    bool pending = publish(strip, cells);
    while (block_any(pending)) {
        if (pending) {
#pragma unroll
            for (int i = 0; i < HOPS * CELLS_PER_THREAD; i++)
                if (unsigned &cell = cells[i % CELLS_PER_THREAD]; cell >= REFERENCE)
                    cell = strip.cells[cell - REFERENCE];
        }
        block_barrier();
        pending = pending && publish(strip, cells);
    }
}

// Turns `count` marks into output.
DEVICE_FN void resolve_strip(Strip &strip, uint16_t *marks, int count, Output &output) {
    Cells cells;
#pragma unroll
    for (int k = 0; k < CELLS_PER_THREAD; k++)
        cells[k] = cell_index(k) < count ? marks[cell_index(k)] : 0;
#pragma unroll
    for (int k = 0; k < CELLS_PER_THREAD; k++)
        cells[k] = spread_and_fetch(cells[k], cell_index(k), output);
    follow_references(strip, cells);
#pragma unroll
    for (int k = 0; k < CELLS_PER_THREAD; k++) {
        if (cell_index(k) < count) {
            marks[cell_index(k)] = EMPTY;
            output.put(output.position + cell_index(k), cells[k]);
        }
    }
    output.position += count;
    block_barrier();
}

// The round makes `total` bytes, for which the output has room, and this span's start at `first`.
DEVICE_FN void write_spans(const BlockCodes &codes, const StagedInput &staged, Strip &strip,
                           const Span &span, int first, int total, Output &output) {
    SpanWriter writer(staged, span, first);
    for (int tile_start = 0; tile_start < total; tile_start += INFLATE_TILE_BYTES) {
        writer.mark_tile(codes, tile_start, output);
        block_barrier();
        const int count = min(total - tile_start, int{INFLATE_TILE_BYTES});
        for (int done = 0; done < count; done += STRIP_CELLS)
            resolve_strip(strip, output.marks() + done, min(count - done, STRIP_CELLS), output);
    }
}

} // namespace inflate
