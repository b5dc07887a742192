/* Unfilters 16 rows at once. A byte needs its left, upper and upper left neighbours, so one row
 * gives a vector nothing to do. But with each row one pixel behind the row above, the next byte of
 * every row is ready at the same time, and a vector takes one lane a row. */
#pragma once

#include <stdint.h>

enum { WAVEFRONT_ROWS = 16 };

/* How many of the `available` bytes of a row it can take; 0 on a CPU that it is not written for. */
int64_t wavefront_length(int64_t available);

/* In row r of the scanlines, unfilters `length` bytes from start - r * step on. The bytes before
 * those, at least one pixel in each row, and the scanline above must be done. */
void unfilter_wavefront(uint8_t *lines, int64_t pitch, int64_t start, int64_t length, int step);
