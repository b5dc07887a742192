#include "formats/png/unfilter.h"

#include <inttypes.h>

#include "core/vectorise.h"
#include "formats/png/wavefront.h"
#include "kernels/png/filter.h"

/* Below this many rows that depend on their left, a wavefront would be mostly idle. */
enum { MIN_SEQUENTIAL_ROWS = 2 };

/* Small enough to stay in a core's cache, and large enough to repay a call of ISA-L, which copies
 * its 32 KiB of history each time. */
enum { BLOCK_BYTES = 256 << 10 };

int64_t scanlines_at_once(int64_t pitch) {
    return round_up(ceil_div(BLOCK_BYTES, pitch), WAVEFRONT_ROWS);
}

SPECIALISED void add_predictions(enum png_filter filter, uint8_t *restrict row,
                                 const uint8_t *restrict above, int64_t first, int64_t end,
                                 int step) {
    for (; first < min64(step, end); first++)
        row[first] = (uint8_t)(row[first] + png_prediction(filter, 0, above[first], 0));
    for (int64_t i = first; i < end; i++)
        row[i] =
            (uint8_t)(row[i] + png_prediction(filter, row[i - step], above[i], above[i - step]));
}

/* Bytes `first` to `end` - 1 of the row in a scanline. */
VECTORISED static void unfilter_span(uint8_t *line, int64_t pitch, int64_t first, int64_t end,
                                     int step) {
    uint8_t *row = line + 1;
    if (*line == FILTER_SUB)
        add_predictions(FILTER_SUB, row, row - pitch, first, end, step);
    else if (*line == FILTER_UP)
        add_predictions(FILTER_UP, row, row - pitch, first, end, step);
    else if (*line == FILTER_AVERAGE)
        add_predictions(FILTER_AVERAGE, row, row - pitch, first, end, step);
    else if (*line == FILTER_PAETH)
        add_predictions(FILTER_PAETH, row, row - pitch, first, end, step);
}

static bool repays_wavefront(const struct view *group) {
    int sequential = 0;
    for (int64_t y = group->rows.first; y < group->rows.end; y++)
        sequential += *view_row(group, y) != FILTER_NONE && *view_row(group, y) != FILTER_UP;
    return row_count(group->rows) == WAVEFRONT_ROWS && sequential >= MIN_SEQUENTIAL_ROWS;
}

/* The wavefront takes a parallelogram, and leaves a triangle on either side. */
static void unfilter_group(const struct view *group, int step) {
    const int64_t size = group->width - 1, start = (int64_t)WAVEFRONT_ROWS * step;
    const int64_t length = repays_wavefront(group) ? wavefront_length(size - start) : 0;
    if (length > 0) {
        for (int64_t r = 0; r < WAVEFRONT_ROWS; r++)
            unfilter_span(group->data + r * group->pitch, group->pitch, 0, start - r * step, step);
        unfilter_wavefront(group->data, group->pitch, start, length, step);
    }
    for (int64_t r = 0; r < row_count(group->rows); r++)
        unfilter_span(group->data + r * group->pitch, group->pitch,
                      length > 0 ? start + length - r * step : 0, size, step);
}

bool unfilter_scanlines(const struct view *lines, int step, cuimg_error *error) {
    for (int64_t y = lines->rows.first; y < lines->rows.end; y++)
        if (*view_row(lines, y) >= PNG_FILTERS)
            return fail(error, CUIMG_ERROR_CORRUPT, "row %" PRId64 " has the unknown filter %d", y,
                        *view_row(lines, y));
    for (int64_t y = lines->rows.first; y < lines->rows.end; y += WAVEFRONT_ROWS) {
        const struct view group =
            view_band(lines, make_rows(y, min64(y + WAVEFRONT_ROWS, lines->rows.end)));
        unfilter_group(&group, step);
    }
    return true;
}
