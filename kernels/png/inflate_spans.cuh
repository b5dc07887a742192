// Inflate, stage 4: finds where each thread can start decoding.
//
// The staged bits are cut into one span a thread, and each guesses that a symbol starts with its
// span. A wrong guess decodes nonsense at first, but Huffman codes fall into step, so it usually
// ends where the true decoding does. Each thread then decodes again from where its neighbour ended,
// until all agree. The first start is true, so every start that agrees with all before it is too.
#pragma once

#include "kernels/png/inflate_codes.cuh"

namespace inflate {

// Codes that are all of one length may never fall into step. Each pass still settles one more
// span, and the round then makes do with those.
constexpr int MAX_PASSES = 16;

enum class Ending { GOES_ON, END_OF_BLOCK, INVALID };

struct Span {
    int start, end; // in staged bits
    int bytes;      // that its symbols make
    Ending ending;
};

struct SpanScratch {
    static constexpr int STOPPED = -1;
    int ends[THREADS];
    unsigned doubtful_lanes[WARPS];
    Span last;
};

struct Round {
    Span own;  // all zero if it is past the last
    Span last; // that is settled
    int passes;
};

// Decodes the symbols that start before `limit`.
DEVICE_FN Span measure_span(const BlockCodes &codes, const StagedInput &staged, int start,
                            int limit) {
    BitReader reader(staged, start);
    int bytes = 0;
    while (reader.position() < limit) {
        const Symbol symbol = codes.read(reader);
        if (symbol.meaning.is(Meaning::STOP))
            return {start, reader.position(), bytes,
                    symbol.meaning.is(Meaning::INVALID) ? Ending::INVALID : Ending::END_OF_BLOCK};
        bytes += symbol.length;
    }
    return {start, reader.position(), bytes, Ending::GOES_ON};
}

// The first thread of the block that passes true, or THREADS.
DEVICE_FN int first_doubtful(SpanScratch &scratch, bool doubtful) {
    const unsigned lanes = warp_ballot(doubtful);
    if (lane_index() == 0)
        scratch.doubtful_lanes[warp_index()] = lanes;
    block_barrier();
    const unsigned warps =
        warp_ballot(lane_index() < WARPS && scratch.doubtful_lanes[lane_index()]);
    if (!warps)
        return THREADS;
    const int warp = __ffs(static_cast<int>(warps)) - 1;
    return warp * WARP_LANES + __ffs(static_cast<int>(scratch.doubtful_lanes[warp])) - 1;
}

// How a round's bits are shared out among the first threads of the block.
struct Cut {
    int spans, span_bits;
};

// A symbol starts at staged bit `first`.
DEVICE_FN Round settle_spans(const BlockCodes &codes, const StagedInput &staged,
                             SpanScratch &scratch, int first, Cut cut) {
    const int thread = thread_index();
    const int limit = first + (thread + 1) * cut.span_bits;
    Span span = {-1, 0, 0, Ending::GOES_ON};
    int start = limit - cut.span_bits, settled, passes = 0;
    for (bool done = false; !done;) {
        if (thread < cut.spans && start != span.start && start != SpanScratch::STOPPED)
            span = measure_span(codes, staged, start, limit);
        scratch.ends[thread] = span.ending == Ending::GOES_ON ? span.end : SpanScratch::STOPPED;
        block_barrier();
        start = thread == 0 ? first : scratch.ends[thread - 1];
        settled = first_doubtful(scratch, thread >= cut.spans || start != span.start);
        passes++;
        done = block_any(thread == settled - 1 && (span.ending != Ending::GOES_ON ||
                                                   settled == cut.spans || passes == MAX_PASSES));
    }
    if (thread == settled - 1)
        scratch.last = span;
    block_barrier();
    if (thread >= settled)
        span = {};
    return {span, scratch.last, passes};
}

} // namespace inflate
