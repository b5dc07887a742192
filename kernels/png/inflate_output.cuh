// Inflate, stage 5: turns settled spans into bytes.
//
// Threads decode their spans into a tile of cells, one for each output byte. A match marks only its
// first cell, and each later one that starts a warp's row of 32. The block then takes a strip of
// cells at a time: it spreads the marks, reads what lies before the strip from the output, and
// follows references within the strip by pointer jumping.
#pragma once

#include "kernels/png/inflate_spans.cuh"

namespace inflate {

constexpr int CELLS_PER_THREAD = 8, STRIP_CELLS = THREADS * CELLS_PER_THREAD;
constexpr int TILE_CELLS = 3 * STRIP_CELLS;

// A cell is a byte, or EMPTY, or REFERENCE plus first a distance less one and then a cell's index.
constexpr unsigned EMPTY = 0x100, REFERENCE = 0x8000;

struct Tile {
    uint16_t cells[TILE_CELLS]; // all EMPTY between uses

    DEVICE_FN void clear() {
        for (int i = thread_index(); i < TILE_CELLS; i += THREADS)
            cells[i] = EMPTY;
    }
};

// Each thread keeps the share of the Adler-32 for the bytes that it wrote.
struct Output {
    uint8_t *bytes;
    int size;
    int position = 0;
    uint32_t sum = 0;
    uint64_t weighted_sum = 0;
    bool reached_before_start = false;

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

    DEVICE_FN void mark_cells(const BlockCodes &codes, Tile &tile, int tile_start) {
        const int pause = min(end, tile_start + TILE_CELLS);
        while (at < pause) {
            if (remaining == 0) {
                const Symbol symbol = codes.read(reader);
                cell = symbol.distance ? REFERENCE + symbol.distance - 1 : symbol.meaning.base();
                remaining = symbol.length;
            }
            tile.cells[at - tile_start] = static_cast<uint16_t>(cell);
            const int step = min(remaining, WARP_LANES - (at & (WARP_LANES - 1)));
            at += step;
            remaining -= step;
        }
    }

  private:
    BitReader reader;
    int at, end;
    int remaining = 0; // of the last symbol's bytes
    unsigned cell = EMPTY;
};

// Cell i of the strip as a byte, or as a reference to an earlier cell of the strip.
DEVICE_FN unsigned spread_and_fetch(const uint16_t *strip, int i, int count, Output &output) {
    const unsigned mark = i < count ? strip[i] : 0;
    const unsigned marks_so_far = warp_ballot(mark != EMPTY) & (ALL_LANES >> (31 - lane_index()));
    const unsigned cell = warp_read(mark, 31 - __clz(static_cast<int>(marks_so_far)));
    const int source = i + static_cast<int>(REFERENCE - 1 - cell);
    const bool before_start = output.position + source < 0;
    output.reached_before_start |= cell >= REFERENCE && before_start;
    if (cell >= REFERENCE && source < 0 && !before_start)
        return output.bytes[output.position + source];
    return cell < REFERENCE ? cell : before_start ? 0 : REFERENCE + source;
}

// Writes the strip's first `count` cells to the output.
DEVICE_FN void resolve_strip(uint16_t *strip, int count, Output &output) {
    unsigned cells[CELLS_PER_THREAD];
    const auto index = [](int k) { return k * THREADS + thread_index(); };
    const auto publish = [&] {
        unsigned any = 0;
#pragma unroll
        for (int k = 0; k < CELLS_PER_THREAD; k++) {
            strip[index(k)] = static_cast<uint16_t>(cells[k]);
            any |= cells[k];
        }
        return block_any(any >= REFERENCE);
    };
#pragma unroll
    for (int k = 0; k < CELLS_PER_THREAD; k++)
        cells[k] = spread_and_fetch(strip, index(k), count, output);

    // References only point backwards, and each turn makes them reach HOPS + 1 times as far.
    constexpr int HOPS = 3;
    while (publish()) {
#pragma unroll
        for (int hop = 0; hop < HOPS; hop++)
#pragma unroll
            for (unsigned &cell : cells)
                if (cell >= REFERENCE)
                    cell = strip[cell - REFERENCE];
        block_barrier();
    }

#pragma unroll
    for (int k = 0; k < CELLS_PER_THREAD; k++) {
        strip[index(k)] = EMPTY;
        if (index(k) < count)
            output.put(output.position + index(k), cells[k]);
    }
    output.position += count;
    block_barrier();
}

// The round makes `total` bytes, for which the output has room, and this span's start at `first`.
DEVICE_FN void write_spans(const BlockCodes &codes, const StagedInput &staged, Tile &tile,
                           const Span &span, int first, int total, Output &output) {
    SpanWriter writer(staged, span, first);
    for (int tile_start = 0; tile_start < total; tile_start += TILE_CELLS) {
        writer.mark_cells(codes, tile, tile_start);
        block_barrier();
        const int count = min(total - tile_start, TILE_CELLS);
        for (int strip = 0; strip < count; strip += STRIP_CELLS)
            resolve_strip(&tile.cells[strip], min(count - strip, STRIP_CELLS), output);
    }
}

} // namespace inflate
