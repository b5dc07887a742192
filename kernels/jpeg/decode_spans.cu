// Finds where each block of coefficients starts, and its DC value.
//
// A decoder that starts at a wrong place soon falls into step with the true one. So each thread
// guesses where its span's first block starts, and walks the span again if the walk before it ends
// elsewhere. An interval's first span needs no guess, so when all agree, all are right.
#include "kernels/common/packet.cuh"
#include "kernels/jpeg/decode_file.cuh"

namespace jpeg_decoder {
namespace {

constexpr uint32_t THREADS = 256;
constexpr uint32_t RUN_UP_BITS = 8 * 256;
// Some streams, such as a flat picture's, never fall into step, and gain only a span a round. After
// this many, the CPU is quicker.
constexpr int TILE_ROUNDS = 24, FILE_ROUNDS = 512;
constexpr uint32_t SYMBOLS_PER_TURN = 3, LONGEST_SYMBOL = JPEG_MAX_CODE_BITS + JPEG_MAX_DC_BITS;
constexpr uint32_t STRETCH_WORDS = 20;
static_assert(JPEG_BLOCK_SIZE * LONGEST_SYMBOL / 8 + 4 * STRETCH_WORDS <= JPEG_DATA_PADDING);
constexpr int DC_FIELD_BITS = 16;

struct Shared {
    ComponentCodes codes[JPEG_MAX_COMPONENTS];
    uint64_t warp_totals[THREADS / WARP_LANES];
    uint32_t stale_spans[THREADS];
    uint32_t stretches[STRETCH_WORDS][THREADS];
};

// A thread's copy of the stream from some bit on. The spans lie far apart, so if each lane loaded
// words as it needed them, the warp would wait for memory at nearly every symbol.
class Stretch {
  public:
    DEVICE_FN Stretch(const uint32_t *stream, uint32_t bit) : first_bit(bit / 128 * 128) {
        Packet<uint32_t, STRETCH_WORDS> loaded;
        loaded.load_aligned(stream + first_bit / 32);
#pragma unroll
        for (uint32_t i = 0; i < STRETCH_WORDS; i++)
            words[i][threadIdx.x] = loaded.words[i];
    }

    DEVICE_FN bool has_a_turn_from(uint32_t bit) const {
        return bit - first_bit < 32 * (STRETCH_WORDS - 1) - SYMBOLS_PER_TURN * LONGEST_SYMBOL;
    }

    DEVICE_FN uint32_t window(uint32_t bit) const {
        const uint32_t i = (bit - first_bit) / 32;
        return __funnelshift_l(words[i + 1][threadIdx.x], words[i][threadIdx.x], bit);
    }

  private:
    uint32_t (*words)[THREADS] = block_shared<Shared>().stretches;
    uint32_t first_bit;
};

// Returns the number of spans, or 0 if the file is declined.
DEVICE_FN uint32_t start_tile(const File &file) {
    if (file.is_declined())
        return 0;
    block_copy(block_shared<Shared>().codes, file.codes, file.frame.components);
    block_barrier();
    return file.first_spans[file.frame.intervals];
}

// `next` is the place of the block's next coefficient.
DEVICE_FN void pass_ac(const Stretch &stretch, const Code &ac, uint32_t &bit, uint32_t &next) {
    UNROLLED
    for (uint32_t i = 0; i < SYMBOLS_PER_TURN; i++) {
        if (next >= JPEG_BLOCK_SIZE)
            return;
        const Symbol symbol = ac.decode(stretch.window(bit));
        bit += symbol.bits();
        next += symbol.advance();
    }
}

// Passes over the blocks that start before `end_bit`, while visit(component, DC symbol, its window,
// the bit after it) returns true. Returns the place of the next block.
template <typename Visit>
DEVICE_FN Place walk_blocks(const File &file, Place from, uint32_t end_bit, Visit visit) {
    if (from.bit >= end_bit)
        return from;
    const uint32_t phases = file.mcu_blocks(), first_cb = jpeg_mcu_blocks_before(&file.frame, 1),
                   first_cr = jpeg_mcu_blocks_before(&file.frame, 2);
    const ComponentCodes *codes = block_shared<Shared>().codes;
    const Code *ac = nullptr;
    uint32_t bit = from.bit, phase = from.phase, next = JPEG_BLOCK_SIZE;
    for (;;) {
        const Stretch stretch(file.stream, bit);
        // Lanes reach the ends of their blocks at different times. They meet every few symbols,
        // which keeps none waiting for long and still shares the cost of starting a block.
        do {
            if (next >= JPEG_BLOCK_SIZE) {
                const uint32_t component = (phase >= first_cb) + (phase >= first_cr);
                const uint32_t window = stretch.window(bit);
                const Symbol dc = codes[component].dc.decode(window);
                if (bit >= end_bit || !visit(component, dc, window, bit + dc.bits()))
                    return {bit, phase};
                bit += dc.bits();
                ac = &codes[component].ac;
                phase = phase + 1 == phases ? 0 : phase + 1;
                next = 1;
            }
            pass_ac(stretch, *ac, bit, next);
        } while (stretch.has_a_turn_from(bit));
    }
}

DEVICE_FN uint64_t dc_field(uint32_t component, int value) {
    return static_cast<uint64_t>(int64_t{value}) << DC_FIELD_BITS * component;
}

// A value that outgrows its field spoils the others, but its own block overflows and is declined.
DEVICE_FN int dc_value(uint64_t fields, uint32_t component) {
    constexpr uint64_t AGAINST_BORROWS = 0x800080008000;
    return static_cast<uint16_t>((fields + AGAINST_BORROWS) >> DC_FIELD_BITS * component) - 0x8000;
}

DEVICE_FN void walk_span(const File &file, uint32_t span, Place entry) {
    uint32_t blocks = 0;
    uint64_t dc = 0;
    const Place exit =
        walk_blocks(file, entry, file.cuts[span + 1].bit,
                    [&](uint32_t component, Symbol symbol, uint32_t window, uint32_t) {
                        blocks++;
                        dc += dc_field(component, symbol.value(window));
                        return true;
                    });
    file.walks[span] = {entry, exit, blocks, dc};
}

DEVICE_FN Place guess_entry(const File &file, uint32_t span) {
    const Cut cut = file.cuts[span];
    const uint32_t known_bit = file.cuts[file.first_spans[cut.interval]].bit;
    const Place start = {cut.bit - min(cut.bit - known_bit, RUN_UP_BITS), 0};
    return walk_blocks(file, start, cut.bit, [](auto...) { return true; });
}

// Takes over the exit of the span before, and tells whether that is news.
DEVICE_FN bool update_entry(const File &file, uint32_t span) {
    if (span == 0 || file.cuts[span].interval != file.cuts[span - 1].interval)
        return false;
    const Place entry = file.walks[span].entry, exit = file.walks[span - 1].exit;
    file.walks[span].entry = exit;
    return entry.bit != exit.bit || entry.phase != exit.phase;
}

// Walks again until each thread's span, if it `takes_part`, agrees with the one before. Returns how
// many of the `rounds` are left, or -1 if they did not suffice.
DEVICE_FN int settle(const File &file, uint32_t span, bool takes_part, int rounds) {
    Shared &shared = block_shared<Shared>();
    for (; rounds >= 0; rounds--) {
        const bool stale = takes_part && update_entry(file, span);
        // Few spans are stale, and gathered they keep few warps busy.
        uint64_t count;
        const uint64_t rank = block_exclusive_sum(uint64_t{stale}, shared.warp_totals, count);
        if (count == 0)
            break;
        if (stale)
            shared.stale_spans[rank] = span;
        block_barrier();
        if (threadIdx.x < count) {
            const uint32_t other = shared.stale_spans[threadIdx.x];
            walk_span(file, other, file.walks[other].entry);
        }
        block_barrier();
    }
    return rounds;
}

DEVICE_FN void guess_spans(const File &file) {
    const uint32_t spans = start_tile(file), span = blockIdx.x * THREADS + threadIdx.x;
    if (span < spans)
        walk_span(file, span, guess_entry(file, span));
    block_barrier();
    settle(file, span, span < spans && threadIdx.x > 0, TILE_ROUNDS);
}

// Its tiles straddle the seams of the first ones.
DEVICE_FN void mend_spans(const File &file) {
    const uint32_t spans = start_tile(file);
    const uint32_t span = blockIdx.x * THREADS + THREADS / 2 + threadIdx.x;
    settle(file, span, span < spans && threadIdx.x > 0, TILE_ROUNDS);
}

// Goes through a file in order, settles whatever is left, and makes the prefix sums.
DEVICE_FN void sum_spans(const File &file) {
    auto &warp_totals = block_shared<Shared>().warp_totals;
    const uint32_t spans = start_tile(file);
    uint64_t blocks = 0, dc = 0;
    int rounds = FILE_ROUNDS;
    for (uint32_t span = threadIdx.x; span - threadIdx.x < spans; span += THREADS) {
        rounds = settle(file, span, span < spans, rounds);
        if (rounds < 0)
            return file.decline();
        Walk walk = span < spans ? file.walks[span] : Walk{};
        uint64_t more_blocks, more_dc;
        walk.blocks = blocks + block_exclusive_sum(walk.blocks, warp_totals, more_blocks);
        walk.dc = dc + block_exclusive_sum(walk.dc, warp_totals, more_dc);
        if (span < spans) {
            file.walks[span].blocks = walk.blocks;
            file.walks[span].dc = walk.dc;
        }
        blocks += more_blocks;
        dc += more_dc;
    }
}

// Returns whether the span is sound. An interval's last block must end in its last byte; what seems
// to start after that is padding.
DEVICE_FN bool index_span(const File &file, uint32_t span) {
    const uint32_t interval = file.cuts[span].interval;
    const uint32_t interval_blocks = file.frame.interval_mcus * file.mcu_blocks();
    const uint32_t end = min((interval + 1) * interval_blocks, jpeg_block_count(&file.frame));
    const Walk walk = file.walks[span], first = file.walks[file.first_spans[interval]];
    uint32_t block = interval * interval_blocks + static_cast<uint32_t>(walk.blocks - first.blocks);
    if (block >= end)
        return true;
    uint64_t dc = walk.dc - first.dc;
    bool sound = true;
    const Place exit =
        walk_blocks(file, walk.entry, file.cuts[span + 1].bit,
                    [&](uint32_t component, Symbol symbol, uint32_t window, uint32_t ac_bit) {
                        if (block == end)
                            return false;
                        sound &= symbol.advance() == 1;
                        dc += dc_field(component, symbol.value(window));
                        file.index[block++] = {ac_bit, dc_value(dc, component)};
                        return true;
                    });
    const uint32_t next_interval = file.first_spans[interval + 1];
    return sound &&
           (block == end ? file.cuts[next_interval].bit - exit.bit < 8 : span + 1 < next_interval);
}

DEVICE_FN void index_blocks(const File &file) {
    const uint32_t spans = start_tile(file), span = blockIdx.x * THREADS + threadIdx.x;
    if (span < spans && !index_span(file, span))
        file.decline();
}

__host__ DEVICE_FN uint32_t count_tiles(const jpeg_frame &frame) {
    return (most_spans(frame) + THREADS - 1) / THREADS;
}

__host__ DEVICE_FN uint32_t count_seams(const jpeg_frame &frame) {
    return frame.scan_size ? count_tiles(frame) - 1 : 0;
}

} // namespace

void queue_spans(const decode_batch &batch, launch_status &status) {
    queue_stage<guess_spans, count_tiles, THREADS>("jpeg_guess_spans", sizeof(Shared), batch,
                                                   status);
    queue_stage<mend_spans, count_seams, THREADS>("jpeg_mend_spans", sizeof(Shared), batch, status);
    queue_stage<sum_spans, one_if_scan, THREADS>("jpeg_sum_spans", sizeof(Shared), batch, status);
    queue_stage<index_blocks, count_tiles, THREADS>("jpeg_index_blocks", sizeof(Shared), batch,
                                                    status);
}

} // namespace jpeg_decoder
