// What the stages keep in a file's scratch memory, and how they are launched.
#pragma once

#include <cstring>

#include "kernels/common/stages.cuh"
#include "kernels/jpeg/decode_codes.cuh"

namespace jpeg_decoder {

// The scan is cut into spans, one for each thread, at every SPAN_BYTES and every restart marker.
constexpr uint32_t SPAN_BYTES = 512;
// The part of a scan that one block of threads unstuffs.
constexpr uint32_t SECTION_BYTES = 4096;

struct alignas(8) Cut {
    uint32_t bit; // of the unstuffed stream
    uint32_t interval;
};

// Where a block of coefficients starts, and which of its MCU's blocks it is.
struct alignas(8) Place {
    uint32_t bit, phase;
};

// The blocks that start in a span.
struct Walk {
    Place entry, exit;
    // Their number, and their DC differences with 16 bits for each component. Later, the sums of
    // these over all earlier spans.
    uint64_t blocks, dc;
};

struct alignas(8) IndexEntry {
    uint32_t ac_bit;
    int32_t dc;
};

SHARED_FN uint32_t section_count(const jpeg_frame &frame) {
    return (frame.scan_size + SECTION_BYTES - 1) / SECTION_BYTES;
}

// There are fewer if the file goes on after the scan.
SHARED_FN uint32_t most_spans(const jpeg_frame &frame) {
    return frame.scan_size ? frame.scan_size / SPAN_BYTES + frame.intervals : 0;
}

// Offsets of the parts of the scratch memory, which File describes.
struct ScratchLayout {
    size_t planes, codes, sections, stream, cuts, first_spans, walks, index, size;
};

SHARED_FN size_t append_part(ScratchLayout &layout, size_t count, size_t element_size) {
    const size_t offset = layout.size;
    layout.size += (count * element_size + 31) / 32 * 32;
    return offset;
}

SHARED_FN ScratchLayout scratch_layout(const jpeg_frame &frame) {
    ScratchLayout layout = {};
    layout.planes = append_part(layout, jpeg_block_count(&frame), JPEG_BLOCK_SIZE);
    layout.codes = append_part(layout, frame.components, sizeof(ComponentCodes));
    layout.sections = append_part(layout, section_count(frame), sizeof(uint64_t));
    layout.stream = append_part(layout, frame.scan_size + JPEG_DATA_PADDING, 1);
    layout.cuts = append_part(layout, most_spans(frame) + 1, sizeof(Cut));
    layout.first_spans = append_part(layout, frame.intervals + 1, sizeof(uint32_t));
    layout.walks = append_part(layout, most_spans(frame), sizeof(Walk));
    layout.index = append_part(layout, jpeg_block_count(&frame), sizeof(IndexEntry));
    return layout;
}

SHARED_FN jpeg_frame frame_of(const decode_image &image) {
    static_assert(sizeof(jpeg_frame) <= sizeof(decode_settings));
    const decode_settings settings = image.settings;
    jpeg_frame frame;
    memcpy(&frame, &settings, sizeof frame);
    return frame;
}

struct File {
    jpeg_frame frame;
    const jpeg_tables *tables;
    const uint8_t *data; // what follows the tables
    view pixels;
    uint8_t *accepted;

    uint8_t *planes; // each component's samples, in rows of whole MCUs
    ComponentCodes *codes;
    uint64_t *sections;    // see decode_unstuff.cu
    uint32_t *stream;      // the scan without stuffing and markers
    Cut *cuts;             // where each span starts, and the last one ends
    uint32_t *first_spans; // of each interval, and then the number of spans
    Walk *walks;
    IndexEntry *index; // for each block, in the scan's order

    DEVICE_FN File(const decode_image &image, uint8_t *verdict)
        : frame(frame_of(image)), pixels(image.pixels), accepted(verdict) {
        static_assert(sizeof(jpeg_tables) % JPEG_PIECE_BYTES == 0);
        tables = reinterpret_cast<const jpeg_tables *>(in_global_memory(image.coded));
        data = reinterpret_cast<const uint8_t *>(tables + 1);
        pixels.data = in_global_memory(pixels.data);
        uint8_t *scratch = in_global_memory(image.scratch);
        const ScratchLayout layout = scratch_layout(frame);
        planes = scratch + layout.planes;
        codes = reinterpret_cast<ComponentCodes *>(scratch + layout.codes);
        sections = reinterpret_cast<uint64_t *>(scratch + layout.sections);
        stream = reinterpret_cast<uint32_t *>(scratch + layout.stream);
        cuts = reinterpret_cast<Cut *>(scratch + layout.cuts);
        first_spans = reinterpret_cast<uint32_t *>(scratch + layout.first_spans);
        walks = reinterpret_cast<Walk *>(scratch + layout.walks);
        index = reinterpret_cast<IndexEntry *>(scratch + layout.index);
    }

    DEVICE_FN void decline() const {
        *accepted = 0;
    }

    // A barrier, so that all threads agree even while another block declines the file. What an
    // earlier stage left of a declined file must not be read.
    DEVICE_FN bool is_declined() const {
        return block_any(!*accepted);
    }

    DEVICE_FN uint32_t mcu_blocks() const {
        return jpeg_mcu_blocks_before(&frame, frame.components);
    }

    DEVICE_FN uint32_t blocks_across(uint32_t component) const {
        return frame.mcus_across * jpeg_sampling_of(&frame, component).across;
    }

    DEVICE_FN uint8_t *plane_row(uint32_t component, uint32_t y) const {
        return planes + size_t{jpeg_blocks_before(&frame, component)} * JPEG_BLOCK_SIZE +
               size_t{y} * (blocks_across(component) * JPEG_BLOCK_SIDE);
    }
};

// A stage gives a file this many blocks of threads, each of which works on the tile blockIdx.x.
using TileCount = uint32_t(const jpeg_frame &frame);
using TileWork = void(const File &file);

template <TileWork Work, TileCount Count, unsigned Threads>
__global__ void __launch_bounds__(Threads)
    stage_kernel(const decode_image *images, const decode_image *first_image, uint8_t *accepted) {
    const decode_image *image = images + blockIdx.y;
    if (blockIdx.x < Count(frame_of(*image)))
        Work(File(*image, accepted + (image - first_image)));
}

// Does nothing if `status` holds an earlier failure.
template <TileWork Work, TileCount Count, unsigned Threads>
void queue_stage(const char *name, size_t shared_bytes, const decode_batch &batch,
                 launch_status &status) {
    const auto blocks_for = [](const decode_image &image) {
        return max64(Count(frame_of(image)), 1);
    };
    if (!status.error)
        status = launch_stage<decode_image>(name, stage_kernel<Work, Count, Threads>, batch,
                                            {blocks_for, Threads, shared_bytes},
                                            batch.device_images, batch.accepted);
}

SHARED_FN uint32_t one_if_scan(const jpeg_frame &frame) {
    return frame.scan_size > 0;
}

// In the order in which they run.
void queue_codes(const decode_batch &batch, launch_status &status);
void queue_unstuffing(const decode_batch &batch, launch_status &status);
void queue_spans(const decode_batch &batch, launch_status &status);
void queue_blocks(const decode_batch &batch, launch_status &status);
void queue_colour(const decode_batch &batch, launch_status &status);

} // namespace jpeg_decoder
