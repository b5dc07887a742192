/* The numbers in a PNM header, and in the raster of a plain file. */
#pragma once

#include "core/memory.h"

struct pnm_text {
    const uint8_t *start, *next, *end;
    bool saw_comma; /* between numbers, as a spreadsheet puts it */
};

/* Passes over a byte order mark. */
struct pnm_text pnm_text(struct bytes file);

bool is_pnm_space(uint8_t byte);

/* Stops at the end of the line. */
void skip_pnm_comment(struct pnm_text *text);

/* Passes over all that may stand between numbers, and says whether a digit follows. */
bool find_pnm_digit(struct pnm_text *text);

/* Reads the next number, which a message calls `what`. */
bool take_pnm_number(struct pnm_text *text, const char *what, uint32_t most, uint32_t *number,
                     cuimg_error *error);

/* Reads the next pixel of a plain bitmap, where digits need nothing between them. */
bool take_pnm_bit(struct pnm_text *text, uint32_t *bit, cuimg_error *error);
