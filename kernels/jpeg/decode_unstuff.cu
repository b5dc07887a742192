// Removes stuffed zeros and markers from a scan, finds its end, and cuts it into spans.
#include "kernels/common/packet.cuh"
#include "kernels/jpeg/decode_file.cuh"

namespace jpeg_decoder {
namespace {

constexpr uint32_t THREADS = SECTION_BYTES / JPEG_PIECE_BYTES;

// A tally holds three counts, so that one prefix sum serves for all: bytes of data, restart
// markers, and pieces or sections that hold any other marker, the first of which ends the scan.
constexpr int RESTARTS_SHIFT = 28, ENDS_SHIFT = 55;
static_assert(JPEG_MAX_SCAN_BYTES < 1 << RESTARTS_SHIFT && THREADS + 1 < 1 << (64 - ENDS_SHIFT));

DEVICE_FN uint64_t make_tally(uint32_t bytes, uint32_t restarts, bool ends) {
    return bytes | uint64_t{restarts} << RESTARTS_SHIFT | uint64_t{ends} << ENDS_SHIFT;
}

DEVICE_FN uint32_t bytes_in(uint64_t tally) {
    return tally & ((1 << RESTARTS_SHIFT) - 1);
}

DEVICE_FN uint32_t restarts_in(uint64_t tally) {
    return tally >> RESTARTS_SHIFT & ((1 << (ENDS_SHIFT - RESTARTS_SHIFT)) - 1);
}

DEVICE_FN bool has_end(uint64_t tally) {
    return tally >> ENDS_SHIFT;
}

DEVICE_FN uint64_t with_one_end_at_most(uint64_t tally) {
    return make_tally(bytes_in(tally), restarts_in(tally), has_end(tally));
}

// Bit i tells whether byte i is 0xff.
DEVICE_FN uint32_t find_marker_bytes(uint32_t word) {
    const uint32_t high_bits = ((word & 0x7f7f7f7f) + 0x01010101) & word & 0x80808080;
    return high_bits * 0x00204081 >> 28;
}

// A thread's bytes, up to the first marker that ends the scan. The masks have a bit for each.
struct Piece {
    Packet<uint8_t, JPEG_PIECE_BYTES> bytes = {};
    uint32_t offset, kept = 0, markers = 0;
    bool ends = false;

    DEVICE_FN explicit Piece(const File &file)
        : offset(blockIdx.x * SECTION_BYTES + threadIdx.x * JPEG_PIECE_BYTES) {
        if (offset >= file.frame.scan_size)
            return;
        const uint8_t *from = file.data + offset;
        bytes.load_aligned(from);
        uint32_t escapes = 0;
#pragma unroll
        for (int i = 0; i < bytes.WORDS; i++)
            escapes |= find_marker_bytes(bytes.words[i]) << 4 * i;
        const bool follows_escape = offset > 0 && from[-1] == JPEG_MARKER;
        kept = ~(escapes << 1 | follows_escape) & ((1 << JPEG_PIECE_BYTES) - 1);
        for (; escapes && !ends; escapes &= escapes - 1) {
            const int i = __ffs(escapes) - 1;
            const uint32_t code = from[i + 1];
            if (code == 0)
                continue;
            markers |= 1 << i;
            ends = code - JPEG_FIRST_RESTART >= JPEG_RESTART_MARKERS;
            kept &= ends ? (1 << i) - 1 : ~(1 << i);
        }
    }

    DEVICE_FN uint64_t tally() const {
        return make_tally(__popc(kept), __popc(markers) - ends, ends);
    }
};

struct Shared {
    uint64_t warp_totals[THREADS / WARP_LANES];
    // The section's data, from the start of the stream's word in which it begins.
    uint32_t words[SECTION_BYTES / 4 + 1];
    uint32_t end; // in bytes of the stream
};

// Where a byte of the stream lies in memory, as its words hold their first byte highest.
DEVICE_FN uint8_t &stream_byte(uint32_t *words, uint32_t i) {
    return reinterpret_cast<uint8_t *>(words)[i ^ 3];
}

DEVICE_FN void count_markers(const File &file) {
    uint64_t total;
    block_exclusive_sum(Piece(file).tally(), block_shared<Shared>().warp_totals, total);
    if (threadIdx.x == 0)
        file.sections[blockIdx.x] = with_one_end_at_most(total);
}

// Replaces each section's tally by that of all before it.
DEVICE_FN void sum_markers(const File &file) {
    const uint32_t count = section_count(file.frame);
    uint64_t before = 0;
    for (uint32_t i = threadIdx.x; i - threadIdx.x < count; i += THREADS) {
        uint64_t total;
        const uint64_t sum = block_exclusive_sum(i < count ? file.sections[i] : 0,
                                                 block_shared<Shared>().warp_totals, total);
        if (i < count)
            file.sections[i] = before + sum;
        before = with_one_end_at_most(before + total);
    }
    if (!has_end(before))
        file.decline();
}

// Starts a span if the piece is due to, and another after each marker, which must be the right one.
DEVICE_FN void cut_spans(const File &file, const Piece &piece, uint64_t before) {
    const uint32_t intervals = file.frame.intervals, regular_cuts = piece.offset / SPAN_BYTES;
    uint32_t interval = restarts_in(before);
    if (piece.offset % SPAN_BYTES == 0 && interval < intervals)
        file.cuts[regular_cuts + interval] = {8 * bytes_in(before), interval};
    if (piece.offset == 0)
        file.first_spans[0] = 0;
    for (uint32_t markers = piece.markers; markers; markers &= markers - 1) {
        const int i = __ffs(markers) - 1;
        const uint32_t restart = JPEG_FIRST_RESTART + interval % JPEG_RESTART_MARKERS;
        const uint32_t expected = ++interval == intervals ? uint32_t{JPEG_END_OF_IMAGE} : restart;
        if (interval > intervals || file.data[piece.offset + i + 1] != expected)
            return file.decline();
        const uint32_t byte = bytes_in(before) + __popc(piece.kept & ((1 << i) - 1));
        file.cuts[regular_cuts + interval] = {8 * byte, interval};
        file.first_spans[interval] = regular_cuts + interval;
    }
}

// The words at either end are shared with other sections.
DEVICE_FN void store_section(uint32_t *to, uint32_t *from, uint32_t begin, uint32_t end) {
    for (uint32_t word = (begin + 3) / 4 + threadIdx.x; word < end / 4; word += THREADS)
        to[word] = from[word];
    if (threadIdx.x < 3 && begin + threadIdx.x < end)
        for (const uint32_t i : {begin + threadIdx.x, end - 1 - threadIdx.x})
            stream_byte(to, i) = stream_byte(from, i);
}

DEVICE_FN void unstuff(const File &file) {
    Shared &shared = block_shared<Shared>();
    const uint64_t before_section = file.sections[blockIdx.x];
    const Piece piece(file);
    if (file.is_declined() || has_end(before_section))
        return;
    uint64_t total;
    const uint64_t before =
        before_section + block_exclusive_sum(piece.tally(), shared.warp_totals, total);
    const uint32_t begin = bytes_in(before_section), origin = begin / 4 * 4;
    if (!has_end(before)) {
        uint32_t next = bytes_in(before) - origin;
#pragma unroll
        for (int i = 0; i < JPEG_PIECE_BYTES; i++)
            if (piece.kept >> i & 1)
                stream_byte(shared.words, next++) = piece.bytes.get(i);
        cut_spans(file, piece, before);
        if (piece.ends || threadIdx.x == THREADS - 1)
            shared.end = origin + next;
    }
    block_barrier();
    store_section(file.stream + origin / 4, shared.words, begin - origin, shared.end - origin);
    for (uint32_t i = threadIdx.x; has_end(total) && i < JPEG_DATA_PADDING; i += THREADS)
        stream_byte(file.stream, shared.end + i) = 0;
}

} // namespace

void queue_unstuffing(const decode_batch &batch, launch_status &status) {
    queue_stage<count_markers, section_count, THREADS>("jpeg_count_markers", sizeof(Shared), batch,
                                                       status);
    queue_stage<sum_markers, one_if_scan, THREADS>("jpeg_sum_markers", sizeof(Shared), batch,
                                                   status);
    queue_stage<unstuff, section_count, THREADS>("jpeg_unstuff", sizeof(Shared), batch, status);
}

} // namespace jpeg_decoder
