/* What the host stages of a progressive JPEG. A scan that refines others cannot be entered at a
 * guessed place, so the host passes over every scan and notes where each block starts. The kernels
 * then decode all blocks at once. */
#pragma once

#include "kernels/jpeg/decode.h"

enum {
    JPEG_MAX_BANDS = 24,
    /* On average. The usual encoders give a block two to five. */
    JPEG_MAX_BANDS_A_BLOCK = 6,
};

/* Marks the start of a block that gets no new coefficient, and so has no symbols. */
#define JPEG_EMPTY_BLOCK UINT32_C(0x80000000)

struct jpeg_scan_code {
    struct jpeg_code_ranges ranges;
    uint8_t symbols[JPEG_MAX_SYMBOLS];
};

/* A scan of AC coefficients. It leaves out the blocks that only fill up MCUs. */
struct jpeg_band {
    struct jpeg_scan_code code;
    uint32_t first_start, blocks_across, blocks_down;
    uint8_t component;
    uint8_t first, last; /* of the coefficients, in zigzag order */
    uint8_t shift;       /* their low bits that are still left out */
};

struct jpeg_bands {
    struct jpeg_band list[JPEG_MAX_BANDS];
    uint32_t count;
};

/* Offsets from the jpeg_bands, which come first. */
struct jpeg_progressive_layout {
    size_t starts; /* a uint32_t for each block of each band: the bit of `data` where it starts */
    size_t dc;     /* an int16_t for each block of each component, in rows of whole MCUs */
    size_t data;   /* the scans without stuffing and markers, and JPEG_DATA_PADDING */
    size_t size;
};

SHARED_FN uint32_t jpeg_most_starts(const struct jpeg_frame *frame) {
    return JPEG_MAX_BANDS_A_BLOCK * jpeg_block_count(frame);
}

SHARED_FN struct jpeg_progressive_layout jpeg_lay_out_progressive(const struct jpeg_frame *frame) {
    struct jpeg_progressive_layout layout;
    layout.starts = sizeof(struct jpeg_bands);
    layout.dc = layout.starts + jpeg_most_starts(frame) * sizeof(uint32_t);
    layout.data = layout.dc + (jpeg_block_count(frame) + 1) / 2 * (2 * sizeof(int16_t));
    layout.size = layout.data + frame->progressive_size + JPEG_DATA_PADDING;
    return layout;
}

/* A code and the bits that follow it, which are a value or the length of a run of empty blocks. */
struct jpeg_scan_symbol {
    uint8_t bits;       /* of both; 0 if the table has no such code */
    uint8_t extra_bits; /* of the second */
    uint8_t advance;    /* the zeros before the value, and one; 0 at the end of a block */
    uint8_t has_value;
};

SHARED_FN struct jpeg_scan_symbol jpeg_find_scan_symbol(const struct jpeg_scan_code *code,
                                                        uint32_t window) {
    struct jpeg_scan_symbol symbol = {0, 0, 0, 0};
    const uint32_t length = jpeg_code_length(&code->ranges, window, 1);
    if (length > JPEG_MAX_CODE_BITS)
        return symbol;
    const uint8_t byte = code->symbols[(uint8_t)jpeg_symbol_place(&code->ranges, window, length)];
    const uint8_t zeros = byte >> 4, value_bits = byte & 15;
    const bool ends_block = value_bits == 0 && byte != JPEG_SIXTEEN_ZEROS;
    symbol.extra_bits = ends_block ? zeros : value_bits;
    symbol.bits = (uint8_t)(length + symbol.extra_bits);
    symbol.advance = ends_block ? 0 : (uint8_t)(zeros + 1);
    symbol.has_value = value_bits > 0;
    return symbol;
}
