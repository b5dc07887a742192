// A thread block inflates one zlib stream, a DEFLATE block at a time. All threads hold the same
// positions and take the same decisions, so any of them may give up at once.
#include "kernels/png/decode.h"

#include "kernels/common/launch.cuh"
#include "kernels/png/inflate_header.cuh"
#include "kernels/png/inflate_output.cuh"

namespace inflate {
namespace {

// Shorter spans would seldom fall into step.
constexpr int MIN_SPAN_BITS = 7 * 32;

// An ordinary stream takes a pass for every few thousand bytes. One that takes far more would hold
// up its batch, and is left to the CPU.
constexpr int FREE_PASSES = 1 << 15, BYTES_PER_PASS = 2048;

struct Shared {
    StagedInput staged;
    Strip strip;
    BlockCodes codes;
    union {
        HeaderScratch header;
        SpanScratch spans;
    };
    uint32_t warp_totals[WARPS];
};
static_assert(sizeof(Shared) <= 64 << 10, "Turing's limit for a block");

class Inflater {
  public:
    DEVICE_FN Inflater(Shared &memory, const decode_image &image)
        : shared(memory), stream{in_global_memory(image.coded), static_cast<int>(image.coded_size),
                                 0},
          output{in_global_memory(image.scratch),
                 static_cast<int>(
                     png_filtered_size({image.pixels.width, image.pixels.height, image.layout}))},
          passes_left(FREE_PASSES + stream.size / BYTES_PER_PASS),
          expected_block_bits(stream.bits_left()) {
    }

    DEVICE_FN bool run() {
        if (!read_zlib_header())
            return false;
        output.clear_marks();
        for (bool last = false; !last;)
            if (!inflate_block(last) || stream.bits_left() < 0 || --passes_left < 0)
                return false;
        return check_ending();
    }

  private:
    // Whole bytes, after any bits that are left of the present one.
    DEVICE_FN const uint8_t *take_bytes(int count) {
        const int first = (stream.position + 7) / 8;
        stream.position = 8 * (first + count);
        return stream.bits_left() >= 0 ? stream.bytes + first : nullptr;
    }

    // RFC 1950: DEFLATE with a window of at most 32 KiB, no preset dictionary, and a check.
    DEVICE_FN bool read_zlib_header() {
        const uint8_t *header = take_bytes(ZLIB_HEADER_BYTES);
        return header && (header[0] & 0x8f) == 8 && !(header[1] & 0x20) &&
               (header[0] << 8 | header[1]) % 31 == 0;
    }

    DEVICE_FN bool inflate_block(bool &last) {
        const int first = stream.stage(shared.staged, MAX_HEADER_BITS);
        BitReader reader(shared.staged, first);
        last = reader.take(1);
        const int type = reader.take(2);
        int end = reader.position();
        if (type == BLOCK_DYNAMIC)
            end = read_dynamic_codes(shared.codes, shared.header, shared.staged, reader);
        else if (type != BLOCK_STORED &&
                 (type != BLOCK_FIXED || !use_fixed_codes(shared.codes, shared.header)))
            return false;
        stream.position += end - first;
        return end >= 0 && (type == BLOCK_STORED ? copy_stored_bytes() : decode_symbols());
    }

    DEVICE_FN bool copy_stored_bytes() {
        const uint8_t *header = take_bytes(4);
        if (!header || (header[0] ^ header[2]) != 0xff || (header[1] ^ header[3]) != 0xff)
            return false;
        const int count = header[0] | header[1] << 8;
        const uint8_t *bytes = take_bytes(count);
        if (!bytes || count > output.size - output.position)
            return false;
#pragma unroll 4
        for (int i = thread_index(); i < count; i += THREADS)
            output.put(output.position + i, __ldg(bytes + i));
        output.position += count;
        return true;
    }

    // Spans past the end of a block are decoded for nothing, so the rounds aim at a little more
    // than the last block's length, and then at half as much again as this one has so far.
    DEVICE_FN Cut choose_cut(int bits_so_far) const {
        const int expected = expected_block_bits + expected_block_bits / 16 - bits_so_far;
        const int bits = min(expected > 0 ? expected : bits_so_far / 2, stream.bits_left());
        const int span_bits =
            min(max((bits / (THREADS * 32) + 1) * 32, MIN_SPAN_BITS), MAX_SPAN_BITS);
        return {min(bits / span_bits + 1, THREADS), span_bits};
    }

    DEVICE_FN bool decode_symbols() {
        const int block_start = stream.position;
        Ending ending = Ending::GOES_ON;
        while (ending == Ending::GOES_ON && stream.bits_left() > 0 && passes_left > 0)
            ending = decode_round(choose_cut(stream.position - block_start));
        expected_block_bits = stream.position - block_start;
        return ending == Ending::END_OF_BLOCK;
    }

    DEVICE_FN Ending decode_round(Cut cut) {
        const int first = stream.stage(shared.staged, cut.spans * cut.span_bits);
        const Round round = settle_spans(shared.codes, shared.staged, shared.spans, first, cut);
        passes_left -= round.passes;
        stream.position += round.last.end - first;

        uint32_t total;
        const uint32_t before =
            block_exclusive_sum(static_cast<uint32_t>(round.own.bytes), shared.warp_totals, total);
        if (static_cast<int>(total) > output.size - output.position)
            return Ending::INVALID;
        write_spans(shared.codes, shared.staged, shared.strip, round.own, static_cast<int>(before),
                    static_cast<int>(total), output);
        return round.last.ending;
    }

    DEVICE_FN bool check_ending() {
        const uint8_t *trailer = take_bytes(ZLIB_TRAILER_BYTES);
        if (block_any(output.reached_before_start) || !trailer || stream.bits_left() != 0 ||
            output.position != output.size)
            return false;
        uint32_t checksum = 0;
        for (int i = 0; i < ZLIB_TRAILER_BYTES; i++)
            checksum = checksum << 8 | trailer[i];
        return output.adler32(shared.warp_totals) == checksum;
    }

    Shared &shared;
    Stream stream;
    Output output;
    int passes_left;
    int expected_block_bits;
};

__global__ void __launch_bounds__(THREADS, 2)
    inflate_kernel(const decode_image *images, uint8_t *accepted) {
    const bool ok = Inflater(block_shared<Shared>(), images[blockIdx.x]).run();
    if (thread_index() == 0)
        accepted[blockIdx.x] = ok;
}

} // namespace
} // namespace inflate

launch_status launch_png_inflate(const decode_batch *batch) {
    return launch_kernel(
        "inflate", inflate::inflate_kernel,
        {static_cast<unsigned>(batch->count), inflate::THREADS, sizeof(inflate::Shared)},
        batch->stream, batch->device_images, batch->accepted);
}
