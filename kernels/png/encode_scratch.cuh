// What the encoder's stages hand to each other, and where it lies in an image's scratch memory.
#pragma once

#include "kernels/common/placing.cuh"
#include "kernels/png/encode.h"
#include "kernels/png/encoder/adler.h"
#include "kernels/png/encoder/block.h"
#include "kernels/png/encoder/marks.h"

// A cell is an aligned word of a chunk. A match is at least as long, so a cell has at most one
// start of a match, which comes after its literals. A thread takes a group of cells at a time.
constexpr int GROUP_CELLS = 4;
constexpr int GROUP_BYTES = GROUP_CELLS * WORD_BYTES;
constexpr int CHUNK_CELLS = MAX_CHUNK_BYTES / WORD_BYTES;
constexpr int CHUNK_GROUPS = MAX_CHUNK_BYTES / GROUP_BYTES;

// An IDAT's length, type and CRC.
constexpr int IDAT_FRAME_BYTES = 12;

struct alignas(16) Group {
    uint32_t words[GROUP_BYTES / 4];

    DEVICE_FN int byte(int i) const {
        return static_cast<int>(__byte_perm(words[i / 4], 0, 0x4440 + i % 4));
    }
};

struct alignas(4) CellMatch {
    uint16_t length, distance;
};

// How a chunk was parsed.
struct Coverage {
    uint32_t not_literal[CHUNK_GROUPS];      // a bit a byte: in a match, or past the chunk's end
    uint32_t match_starts[CHUNK_CELLS / 32]; // a bit a cell
};

struct ChunkRecord {
    Coverage coverage;
    symbol_counts counts;
    adler_sums adler; // its share
    block_plan plan;
    uint64_t offset; // of its IDAT, from the image's first
};

struct ImageRecord {
    OutputPlace place; // of its IDATs
    uint32_t adler;
};

// The image's record and a margin come first, then the stream and a margin, a CellMatch for each
// cell (written only where a match starts), and the chunks' records.
constexpr int64_t STREAM_OFFSET = 256;
static_assert(sizeof(ImageRecord) + STREAM_MARGIN <= STREAM_OFFSET);

SHARED_FN int64_t matches_offset(const chunking &chunks) {
    return STREAM_OFFSET + round_up(chunks.stream_size, WORD_BITS) + STREAM_MARGIN;
}

SHARED_FN int64_t records_offset(const chunking &chunks) {
    const int64_t cells = round_up(chunks.stream_size, WORD_BITS) / WORD_BYTES;
    return matches_offset(chunks) + cells * static_cast<int64_t>(sizeof(CellMatch));
}

SHARED_FN shape shape_of(const encode_image &image) {
    return {image.pixels.width, image.pixels.height, image.layout};
}

class Scratch {
  public:
    explicit DEVICE_FN Scratch(const encode_image &image)
        : memory(image.scratch), chunks(chunking_of(shape_of(image))) {
    }

    DEVICE_FN int64_t stream_size() const {
        return chunks.stream_size;
    }
    DEVICE_FN int64_t chunk_count() const {
        return chunks.count;
    }
    DEVICE_FN chunk chunk_of(int64_t index) const {
        return chunk_at(&chunks, index, memory + STREAM_OFFSET + index * chunks.chunk_size);
    }
    DEVICE_FN CellMatch *matches_of(int64_t index) const {
        return reinterpret_cast<CellMatch *>(memory + matches_offset(chunks)) +
               index * (chunks.chunk_size / WORD_BYTES);
    }
    DEVICE_FN ChunkRecord &record_of(int64_t index) const {
        return reinterpret_cast<ChunkRecord *>(memory + records_offset(chunks))[index];
    }

  private:
    uint8_t *memory;
    chunking chunks;
};

DEVICE_FN ImageRecord &image_record(const encode_image &image) {
    return *reinterpret_cast<ImageRecord *>(image.scratch);
}

DEVICE_FN Group load_group(const chunk &chunk, int index) {
    return reinterpret_cast<const Group *>(chunk.bytes)[index];
}

DEVICE_FN int group_count(const chunk &chunk) {
    return (chunk.size + GROUP_BYTES - 1) / GROUP_BYTES;
}

// Without the frame.
DEVICE_FN int idat_size(const chunk &chunk, const block_plan &plan) {
    return (is_first_chunk(&chunk) ? ZLIB_HEADER_BYTES : 0) + plan.size +
           (is_last_chunk(&chunk) ? ZLIB_TRAILER_BYTES : 0);
}

// All threads of a one-dimensional block share these.
template <typename T>
DEVICE_FN void block_copy(T &to, const T &from) {
    static_assert(sizeof(T) % 4 == 0);
    for (unsigned i = threadIdx.x; i < sizeof(T) / 4; i += blockDim.x)
        reinterpret_cast<uint32_t *>(&to)[i] = reinterpret_cast<const uint32_t *>(&from)[i];
}

template <typename T>
DEVICE_FN void block_fill(T &to, uint32_t word) {
    static_assert(sizeof(T) % 4 == 0);
    for (unsigned i = threadIdx.x; i < sizeof(T) / 4; i += blockDim.x)
        reinterpret_cast<uint32_t *>(&to)[i] = word;
}
