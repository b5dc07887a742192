/* Decodes a batch of JPEGs, of any sizes and samplings, to the pixels that libjpeg-turbo gives.
 * docs/jpeg-decoder.md describes the stages. */
#pragma once

#include "kernels/common/codec.h"
#include "kernels/jpeg/decode_huffman.h"

enum {
    JPEG_MAX_COMPONENTS = 3,
    JPEG_MAX_MCU_BLOCKS = 10,
    /* With JPEG_MAX_AC_BITS, keeps the sum of a block's coefficients within 32 bits. */
    JPEG_MAX_QUANTISER = INT16_MAX,
    /* Keeps the position of every bit within 31 bits. */
    JPEG_MAX_SCAN_BYTES = 255 << 20,
    /* A scan is read in pieces of this size. */
    JPEG_PIECE_BYTES = 16,
};

/* A component's blocks in one MCU. */
struct jpeg_sampling {
    uint8_t across, down;
};

/* A file's decode_settings. Luma has once or twice chroma's samples each way. */
struct jpeg_frame {
    uint32_t components; /* 1 or 3 */
    struct jpeg_sampling luma, chroma;
    uint32_t mcus_across, mcus_down;
    /* A file without restart markers is one interval. */
    uint32_t interval_mcus, intervals;
    /* From the first scan's data to the end of the file. The one for the other kind is 0. */
    uint32_t progressive_size, scan_size;
};

/* The start of what the host stages. After it comes a sequential scan with zeros up to
 * jpeg_padded_scan_size(), or else what decode_bands.h describes. */
struct jpeg_tables {
    uint16_t quantisers[JPEG_MAX_COMPONENTS][JPEG_BLOCK_SIZE]; /* row by row */
    struct jpeg_huffman_table dc[JPEG_MAX_COMPONENTS], ac[JPEG_MAX_COMPONENTS];
};

SHARED_FN uint32_t jpeg_padded_scan_size(const struct jpeg_frame *frame) {
    return (frame->scan_size / JPEG_PIECE_BYTES + 1) * JPEG_PIECE_BYTES;
}

SHARED_FN struct jpeg_sampling jpeg_sampling_of(const struct jpeg_frame *frame,
                                                uint32_t component) {
    return component == 0 ? frame->luma : frame->chroma;
}

/* The blocks of an MCU that belong to earlier components. */
SHARED_FN uint32_t jpeg_mcu_blocks_before(const struct jpeg_frame *frame, uint32_t component) {
    return component == 0 ? 0
                          : frame->luma.across * frame->luma.down +
                                (component - 1) * frame->chroma.across * frame->chroma.down;
}

/* The same for the whole image. */
SHARED_FN uint32_t jpeg_blocks_before(const struct jpeg_frame *frame, uint32_t component) {
    return frame->mcus_across * frame->mcus_down * jpeg_mcu_blocks_before(frame, component);
}

SHARED_FN uint32_t jpeg_block_count(const struct jpeg_frame *frame) {
    return jpeg_blocks_before(frame, frame->components);
}

C_LINKAGE size_t jpeg_decode_scratch_size(const struct jpeg_frame *frame);
C_LINKAGE decode_launcher launch_jpeg_decode;
