// Stage 5: a block writes a chunk's IDAT at its final place, a group of cells to a thread.
#include "kernels/png/encode_stages.cuh"
#include "kernels/png/encode_writer.cuh"

namespace {

constexpr int THREADS = WRITER_THREADS;
constexpr int ROUND_BYTES = THREADS * GROUP_BYTES;
constexpr uint32_t IDAT_TYPE = 'I' | 'D' << 8 | 'A' << 16 | 'T' << 24;

static_assert(STORED_BLOCK_BYTES % ROUND_BYTES == 0, "a stored block starts with a round");
static_assert(HEADER_WORDS <= THREADS);
// A match takes fewer bits than its bytes could as literals. Four words cover the framing.
static_assert(ROUND_BYTES * LONGEST_CODEWORD + MAX_MATCH_BITS + MAX_HEADER_BITS + 4 * WORD_BITS <
              RING_WORDS * 32);

// A codeword in the highest bits of a word, and its length in the lowest four. A shift by such a
// word is a shift by that length, and two codewords fit above it.
using TopCode = uint32_t;
static_assert(2 * LONGEST_CODEWORD + 4 <= 32);

struct Codes {
    symbol_codes symbols;
    TopCode literals[256];
};

struct Shared {
    WriterMemory writer;
    Codes codes;
};

// A thread's bytes, and how they were parsed.
struct Work {
    Group group;
    uint32_t literals, match_starts;
    const CellMatch *matches;
};

struct CellBits {
    bit_string literals[2], match;
};

DEVICE_FN bit_string code_two(const Codes &codes, const Work &work, int at) {
    const auto code_of = [&](int i) {
        const TopCode code = codes.literals[work.group.byte(i)];
        return work.literals >> i & 1 ? code : 0;
    };
    const TopCode first = code_of(at), second = code_of(at + 1);
    const uint32_t both = __funnelshift_r(first, 0, second) | second;
    return {__funnelshift_l(both, 0, first + second), int((first + second) % 32)};
}

DEVICE_FN bit_string code_four(const Codes &codes, const Work &work, int at) {
    const bit_string first = code_two(codes, work, at), second = code_two(codes, work, at + 2);
    return {first.bits | second.bits << first.length, first.length + second.length};
}

DEVICE_FN CellBits code_cell(const Codes &codes, const Work &work, int cell) {
    const int at = cell * WORD_BYTES;
    CellBits bits = {};
    if (work.literals >> at & 0xff)
        bits = {{code_four(codes, work, at), code_four(codes, work, at + 4)}, {}};
    if (work.match_starts >> cell & 1) {
        const CellMatch match = work.matches[cell];
        bits.match = match_bits(&codes.symbols, match.length, match.distance);
    }
    return bits;
}

DEVICE_FN void pack_round(const Codes &codes, const Work &work, ChunkWriter &writer) {
    CellBits cells[GROUP_CELLS];
    int length = 0;
#pragma unroll
    for (int i = 0; i < GROUP_CELLS; i++) {
        cells[i] = code_cell(codes, work, i);
        length += cells[i].literals[0].length + cells[i].literals[1].length + cells[i].match.length;
    }
    unsigned position = writer.reserve_each(length);
#pragma unroll
    for (const CellBits &cell : cells) {
        if (cell.literals[0].length + cell.literals[1].length > 0) {
            writer.put(position, cell.literals[0]);
            writer.put(position, cell.literals[1]);
        }
        if (cell.match.length > 0)
            writer.put(position, cell.match);
    }
    writer.flush();
}

// In a stored block every byte is a literal.
DEVICE_FN Work load_work(const chunk &chunk, const ChunkRecord &record, const CellMatch *matches,
                         bool is_stored, int index) {
    if (index >= group_count(chunk))
        return {};
    const Group group = load_group(chunk, index);
    if (is_stored)
        return {group, uint32_t(lowest_bits(chunk.size - index * GROUP_BYTES)), 0, nullptr};
    const int cell = index * GROUP_CELLS;
    return {group, ~record.coverage.not_literal[index],
            record.coverage.match_starts[cell / 32] >> cell % 32, matches + cell};
}

// A stored byte is its own codeword.
DEVICE_FN void load_codes(const block_plan &plan, Codes &codes) {
    static_assert(THREADS == 256);
    const codeword code = plan.is_stored ? codeword{uint16_t(threadIdx.x), 8}
                                         : plan.codes.literal_length[threadIdx.x];
    codes.literals[threadIdx.x] = __funnelshift_r(0, code.bits, code.length) | code.length;
    block_copy(codes.symbols, plan.codes);
}

DEVICE_FN void end_coded_block(const chunk &chunk, codeword end_of_block, ChunkWriter &writer) {
    writer.append(end_of_block.bits, end_of_block.length);
    if (!is_last_chunk(&chunk)) {
        writer.append(BLOCK_STORED, BLOCK_TYPE_BITS);
        writer.align_to_byte();
        writer.append(EMPTY_BLOCK_LENGTHS, 8 * EMPTY_BLOCK_BYTES);
    }
    writer.align_to_byte();
}

DEVICE_FN void pack_blocks(const chunk &chunk, const ChunkRecord &record, const CellMatch *matches,
                           const Codes &codes, ChunkWriter &writer) {
    const bool is_stored = record.plan.is_stored;
    if (!is_stored)
        writer.append_words(record.plan.header, record.plan.header_bits);
    for (int start = 0; start < chunk.size; start += ROUND_BYTES) {
        if (is_stored && start % STORED_BLOCK_BYTES == 0)
            writer.append(stored_header(&chunk, start), 8 * STORED_HEADER_BYTES);
        const int index = start / GROUP_BYTES + int(threadIdx.x);
        pack_round(codes, load_work(chunk, record, matches, is_stored, index), writer);
    }
    if (!is_stored)
        end_coded_block(chunk, codes.symbols.literal_length[END_OF_BLOCK], writer);
}

__global__ void __launch_bounds__(THREADS, 4)
    png_pack_kernel(const encode_image *images, uint8_t *output) {
    const Scratch scratch(images[blockIdx.y]);
    if (blockIdx.x >= scratch.chunk_count())
        return;
    const chunk chunk = scratch.chunk_of(blockIdx.x);
    const ChunkRecord &record = scratch.record_of(blockIdx.x);
    const ImageRecord &image = image_record(images[blockIdx.y]);
    Shared &shared = block_shared<Shared>();
    block_fill(shared.writer, 0);
    load_codes(record.plan, shared.codes);
    block_barrier();

    ChunkWriter writer(shared.writer, output + image.place.offset + record.offset,
                       idat_size(chunk, record.plan));
    writer.append(IDAT_TYPE, 32);
    if (is_first_chunk(&chunk))
        writer.append(ZLIB_HEADER, 8 * ZLIB_HEADER_BYTES);
    pack_blocks(chunk, record, scratch.matches_of(blockIdx.x), shared.codes, writer);
    if (is_last_chunk(&chunk))
        writer.append(big_endian(image.adler), 8 * ZLIB_TRAILER_BYTES);
    writer.finish();
}

} // namespace

launch_status launch_png_pack(const encode_batch &batch) {
    return launch_stage("png_pack", png_pack_kernel, batch,
                        {block_per_chunk, THREADS, sizeof(Shared)}, batch.output);
}
