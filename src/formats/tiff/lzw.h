/* TIFF's LZW. libtiff spells each string backwards from a table; here it is copied from where it
 * first stood in the output, which is several times faster. */
#pragma once

#include "core/memory.h"

enum {
    LZW_MARGIN = 16, /* may be read after the input, and spoilt after the output */
    /* Codes end at 4095, but some writers are late in clearing a full table. */
    LZW_STRINGS = 5 << 10,
};

struct lzw_table {
    const uint8_t *starts[LZW_STRINGS];
    uint16_t lengths[LZW_STRINGS];
    uint8_t literals[256 + LZW_MARGIN];
};

enum lzw_end {
    LZW_WHOLE,
    LZW_SHORT, /* the codes end before the output is full */
    LZW_LONG,  /* the output is full, and more follow */
    LZW_BAD_CODE
};

/* Files from before 1991 have their codes' lowest bit first, and are not decoded here. */
static inline bool is_old_lzw(struct bytes input) {
    return input.size >= 2 && input.data[0] == 0 && input.data[1] & 1;
}

enum lzw_end lzw_decode(struct lzw_table *table, struct bytes input, uint8_t *output, size_t size);
