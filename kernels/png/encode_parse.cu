// Stage 2: a block finds the matches of a chunk, a thread to a segment, and counts its symbols.
#include "kernels/png/encode_index.cuh"
#include "kernels/png/encode_stages.cuh"

namespace {

constexpr int THREADS = CHUNK_SEGMENTS;

struct Tallies {
    Coverage coverage;
    symbol_counts counts;
    Survey survey;
    uint32_t adler_plain, adler_weighted;
};

struct Shared {
    match_index index;
    Tallies tallies;
};

DEVICE_FN void cover(Coverage &coverage, unsigned start, unsigned end) {
    uint32_t bits = UINT32_MAX << start % GROUP_BYTES;
    for (unsigned group = start / GROUP_BYTES; group * GROUP_BYTES < end; group++) {
        const unsigned ahead = end - group * GROUP_BYTES;
        atomicOr(&coverage.not_literal[group],
                 ahead < GROUP_BYTES ? bits & ~(UINT32_MAX << ahead) : bits);
        bits = UINT32_MAX;
    }
}

DEVICE_FN void record_match(const match &match, Tallies &tallies, CellMatch *matches) {
    const unsigned cell = unsigned(match.start) / WORD_BYTES;
    matches[cell] = {uint16_t(match.length), uint16_t(match.distance)};
    atomicOr(&tallies.coverage.match_starts[cell / 32], 1U << cell % 32);
    cover(tallies.coverage, match.start, match_end(match));
    atomicAdd(&tallies.counts.literal_length[split_length(match.length).symbol], 1);
    atomicAdd(&tallies.counts.distance[split_distance(match.distance).symbol], 1);
}

// A loop for each search keeps the thorough one's registers out of the other's way.
template <search Search>
DEVICE_FN void parse_segment(const chunk &chunk, strategy strategy, Shared &shared,
                             CellMatch *matches) {
    const int start = int(threadIdx.x) * SEGMENT_BYTES;
    if (start >= chunk.size)
        return;
    parser parser = parser_start(&chunk, &shared.index, start);
    for (match match; !parser_done(&parser);)
        if (parser_step(&chunk, &shared.index, with_search(strategy, Search), &parser, &match))
            record_match(match, shared.tallies, matches);
    if (parser.held.length > 0)
        record_match(parser.held, shared.tallies, matches);
}

// Chunks but the last are whole groups, and zeros follow the last, so no stray byte is summed.
DEVICE_FN void add_to_adler(const Group &group, int bytes_to_end, adler_sums &sums) {
    uint32_t plain = 0, by_index = 0;
#pragma unroll
    for (uint32_t i = 0; i < GROUP_BYTES; i += 4) {
        plain = __dp4a(group.words[i / 4], 0x01010101U, plain);
        by_index = __dp4a(group.words[i / 4], 0x03020100U + i * 0x01010101U, by_index);
    }
    sums.plain += plain;
    sums.weighted += plain * uint32_t(bytes_to_end) - by_index;
}

DEVICE_FN void count_bytes(const chunk &chunk, Tallies &tallies) {
    adler_sums sums = {0, 0};
    for (int index = threadIdx.x; index < group_count(chunk); index += THREADS) {
        const Group group = load_group(chunk, index);
        add_to_adler(group, chunk.size - index * GROUP_BYTES, sums);
        const uint32_t literals = ~tallies.coverage.not_literal[index];
        if (!literals)
            continue;
            // The other bytes go to a count that is set later, which is quicker than a branch.
#pragma unroll
        for (int i = 0; i < GROUP_BYTES; i++)
            atomicAdd(
                &tallies.counts.literal_length[literals >> i & 1 ? group.byte(i) : END_OF_BLOCK],
                1);
    }
    const uint32_t plain = warp_sum(uint32_t(sums.plain));
    const uint32_t weighted = warp_sum(uint32_t(sums.weighted % ADLER_MODULUS));
    if (lane_index() == 0) {
        atomicAdd(&tallies.adler_plain, plain);
        atomicAdd(&tallies.adler_weighted, weighted);
    }
}

__global__ void __launch_bounds__(THREADS, 4) png_parse_kernel(const encode_image *images) {
    const Scratch scratch(images[blockIdx.y]);
    if (blockIdx.x >= scratch.chunk_count())
        return;
    const chunk chunk = scratch.chunk_of(blockIdx.x);
    Shared &shared = block_shared<Shared>();
    Tallies &tallies = shared.tallies;
    block_fill(tallies, 0);
    block_barrier();

    const strategy strategy = index_chunk(chunk, tallies.survey, shared.index);
    if (threadIdx.x == 0)
        cover(tallies.coverage, chunk.size, group_count(chunk) * GROUP_BYTES);
    CellMatch *matches = scratch.matches_of(blockIdx.x);
    if (strategy.search == SEARCH_THOROUGH)
        parse_segment<SEARCH_THOROUGH>(chunk, strategy, shared, matches);
    else
        parse_segment<SEARCH_QUICK>(chunk, strategy, shared, matches);
    block_barrier();
    count_bytes(chunk, tallies);
    block_barrier();

    ChunkRecord &record = scratch.record_of(blockIdx.x);
    block_copy(record.coverage, tallies.coverage);
    if (threadIdx.x == 0) {
        tallies.counts.literal_length[END_OF_BLOCK] = 1;
        record.adler = adler_share(&chunk, {tallies.adler_plain, tallies.adler_weighted});
    }
    block_barrier();
    block_copy(record.counts, tallies.counts);
}

} // namespace

launch_status launch_png_parse(const encode_batch &batch) {
    return launch_stage("png_parse", png_parse_kernel, batch,
                        {block_per_chunk, THREADS, sizeof(Shared)});
}
