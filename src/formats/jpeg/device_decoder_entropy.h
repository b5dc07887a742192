/* Passes over the coded data of a progressive JPEG's scans. Of an AC coefficient the host need only
 * know whether it is zero, since that decides how many bits a later scan spends on it. */
#pragma once

#include "kernels/jpeg/decode_bands.h"

enum { SCAN_QUICK_BITS = 9 };

struct scan_code {
    struct jpeg_scan_symbol
        quick[1 << SCAN_QUICK_BITS]; /* by the next bits; zero if it is longer */
    struct jpeg_scan_code full;
    int widest; /* the most bits that a value may have */
};

/* A scan's data between two markers, unstuffed and followed by JPEG_DATA_PADDING. */
struct interval {
    const uint8_t *data; /* of the whole file */
    uint32_t first_bit, end_bit;
    uint32_t first_mcu, end_mcu;
};

struct dc_block {
    int16_t *value; /* in the first MCU */
    uint32_t step_across, step_down;
    int component; /* of the scan */
};

struct dc_scan {
    struct scan_code codes[JPEG_MAX_COMPONENTS]; /* which refinement does without */
    int shift;
    bool refines;
    uint32_t mcus_across;
    int mcu_blocks;
    struct dc_block blocks[JPEG_MAX_MCU_BLOCKS];
};

struct ac_scan {
    struct scan_code code;
    int first, last;
    bool refines;
    /* For each block: which coefficients are nonzero so far, and what the kernels are told. */
    uint64_t *nonzero;
    uint32_t *starts;
    uint64_t places_of_bits[UINT8_MAX + 1]; /* that are set in a byte, one to a byte */
};

bool build_scan_code(struct scan_code *code, const struct jpeg_huffman_table *table, bool is_dc,
                     int widest);
/* Fills in places_of_bits. */
void prepare_refinement(struct ac_scan *scan);

/* These fail unless the data holds just the interval's MCUs. */
bool decode_dc_interval(const struct dc_scan *scan, const struct interval *interval);
bool index_ac_interval(const struct ac_scan *scan, const struct interval *interval);
