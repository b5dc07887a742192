// How an image is cut into segments, and what the encoder's stages hand to each other.
#pragma once

#include "kernels/common/placing.cuh"
#include "kernels/jpeg/encode.h"

namespace jpeg_encoder {

// A segment is a run of consecutive MCUs that one thread block codes, a thread to each 8x8 block.
// It also transforms the MCU before them, whose DC values it predicts from. The blocks of every
// kind of MCU divide this number.
constexpr int SEGMENT_THREADS = 192;

struct McuGrid {
    int h_sampling, v_sampling, luma_blocks, blocks; // of one MCU
    int across, count;
    int per_segment, segments;
};

SHARED_FN McuGrid mcu_grid(shape shape, const jpeg_encode_settings &settings) {
    const auto cover = [](int64_t length, int piece) { return (int(length) + piece - 1) / piece; };
    McuGrid grid;
    grid.h_sampling = settings.h_sampling;
    grid.v_sampling = settings.v_sampling;
    grid.luma_blocks = grid.h_sampling * grid.v_sampling;
    grid.blocks = grid.luma_blocks + shape.layout.channels - 1;
    grid.across = cover(shape.width, JPEG_BLOCK_SIDE * grid.h_sampling);
    grid.count = grid.across * cover(shape.height, JPEG_BLOCK_SIDE * grid.v_sampling);
    grid.per_segment = SEGMENT_THREADS / grid.blocks - 1;
    grid.segments = cover(grid.count, grid.per_segment);
    return grid;
}

SHARED_FN const jpeg_encode_settings &settings_of(const encode_image &image) {
    static_assert(sizeof(jpeg_encode_settings) <= sizeof image.settings);
    return reinterpret_cast<const jpeg_encode_settings &>(image.settings);
}

SHARED_FN McuGrid mcu_grid(const encode_image &image) {
    return mcu_grid({image.pixels.width, image.pixels.height, image.layout}, settings_of(image));
}

struct ImageRecord {
    OutputPlace place;
    unsigned long long words_taken; // of the pool, which they may exceed
    int segments;
};

struct SegmentRecord {
    uint64_t first_word; // in the pool
    uint64_t offset;     // of its bytes, from the image's first
    uint32_t bits;
    uint32_t carried_bits; // that the segments before it leave over from their last whole byte
    uint32_t size;         // of the bytes that end in it, with their stuffing
};

// Scratch memory holds the image's record, the segments' records, and a pool of words from which
// each segment takes room for its bits. The first bit of a word is its highest.
SHARED_FN size_t pool_offset(int segments) {
    return sizeof(ImageRecord) + size_t(segments) * sizeof(SegmentRecord);
}

SHARED_FN uint32_t words_for(uint32_t bits) {
    return bits / 32 + 1;
}

// Only an image that exceeds its bound can want more.
SHARED_FN uint64_t pool_words(uint64_t output_bound, int segments) {
    return output_bound / sizeof(uint32_t) + segments + 1;
}

// Once the image's record has been started.
class Scratch {
  public:
    explicit DEVICE_FN Scratch(const encode_image &image)
        : memory(in_global_memory(image.scratch)), output_bound(image.output_bound) {
    }

    DEVICE_FN ImageRecord &record() const {
        return *reinterpret_cast<ImageRecord *>(memory);
    }
    DEVICE_FN SegmentRecord &segment(int64_t index) const {
        return reinterpret_cast<SegmentRecord *>(memory + sizeof(ImageRecord))[index];
    }
    DEVICE_FN uint32_t *words_of(const SegmentRecord &segment) const {
        return reinterpret_cast<uint32_t *>(memory + pool_offset(record().segments)) +
               segment.first_word;
    }
    DEVICE_FN bool pool_holds(uint64_t words) const {
        return words <= pool_words(output_bound, record().segments);
    }

  private:
    uint8_t *memory;
    uint64_t output_bound;
};

launch_status launch_coding(const encode_batch &batch);
launch_status launch_joining(const encode_batch &batch);

} // namespace jpeg_encoder
