/* The Huffman-coded data of a progressive JPEG's scans. A mask of each block's nonzero coefficients
 * spares refinement libjpeg's branch on every one of them. */
#pragma once

#include "core/memory.h"
#include "kernels/jpeg/decode.h"

enum { SCAN_QUICK_BITS = 10 };

/* A code with the value that follows it. */
struct scan_symbol {
    _Alignas(8) int16_t value;
    uint8_t bits; /* of both */
    uint8_t zeros, value_bits;
    bool ends_block;
};

struct scan_code {
    struct scan_symbol quick[1 << SCAN_QUICK_BITS]; /* by the next bits; zero if it needs more */
    struct jpeg_code_ranges ranges;
    const uint8_t *symbols;
};

struct scan_component {
    struct jpeg_sampling sampling;
    uint32_t first_block, blocks_across;
    struct scan_code code; /* which the refinement of DC does without */
};

struct scan {
    int first, last; /* of the coefficients, in zigzag order */
    int shift;       /* their low bits that the scan leaves out */
    bool refines;
    uint32_t mcus_across, mcus;
    int count;
    struct scan_component components[JPEG_MAX_COMPONENTS];
};

/* Both start as zeros. */
struct coded_blocks {
    int16_t *coefficients;
    uint64_t *nonzero; /* bit k of a block's word tells whether its AC coefficient k is */
};

/* The table must outlive the code. */
bool build_scan_code(struct scan_code *code, const struct jpeg_huffman_table *table, bool is_dc);

/* `data` is unstuffed and followed by JPEG_DATA_PADDING. Fails unless it holds just these MCUs. */
bool decode_interval(const struct scan *scan, struct bytes data, uint32_t first_mcu, uint32_t mcus,
                     struct coded_blocks blocks);
