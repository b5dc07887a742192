#include "formats/png/unfilter.h"

#include <inttypes.h>
#include <sched.h>
#include <stdatomic.h>

#include "core/memory.h"
#include "core/vectorise.h"
#include "formats/png/wavefront.h"
#include "kernels/png/filter.h"

/* Below this many rows that depend on their left, a wavefront would be mostly idle. */
enum { MIN_SEQUENTIAL_ROWS = 2 };

/* Small enough to stay in a core's cache, and large enough to repay a call of ISA-L, which copies
 * its 32 KiB of history each time. */
enum { BLOCK_BYTES = 256 << 10 };

/* Threads take a group of rows each, and stay a tile behind the group above. */
enum { TILE_BYTES = 512, MIN_TILES = 4, GROUPS_AT_ONCE = 128 };

/* How many bytes of a group's last row are done. */
struct progress {
    _Alignas(CACHE_LINE) atomic_int_fast64_t bytes;
};

struct relay {
    struct progress progress[1 + GROUPS_AT_ONCE]; /* of the row above, then of each group */
    struct view lines;
    int64_t tile_bytes;
    int step;
    atomic_int next_group;
};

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

/* The wait is for a thread that is at work, and has a tile to go. */
static void await_bytes(const struct progress *above, int64_t bytes) {
    while (atomic_load_explicit(&above->bytes, memory_order_acquire) < bytes)
        sched_yield();
}

static void report_bytes(struct progress *own, int64_t bytes) {
    atomic_store_explicit(&own->bytes, bytes, memory_order_release);
}

/* Bytes `first` to `end` - 1 of the top row. Each bound is less by its skew in each row below. */
static void unfilter_rows(const struct view *group, int64_t first, int first_skew, int64_t end,
                          int end_skew, int step) {
    for (int64_t r = 0; r < row_count(group->rows); r++)
        unfilter_span(group->data + r * group->pitch, group->pitch, first - r * first_skew,
                      end - r * end_skew, step);
}

/* The wavefront takes a parallelogram, and leaves a triangle on either side. */
static void unfilter_group(const struct view *group, int step, int64_t tile_bytes,
                           const struct progress *above, struct progress *own) {
    const int64_t size = group->width - 1, start = (int64_t)WAVEFRONT_ROWS * step;
    const int64_t length = repays_wavefront(group) ? wavefront_length(size - start) : 0;
    if (length <= 0) {
        for (int64_t first = 0; first < size; first += tile_bytes) {
            const int64_t end = min64(first + tile_bytes, size);
            await_bytes(above, end);
            unfilter_rows(group, first, 0, end, 0, step);
            report_bytes(own, end);
        }
        return;
    }
    await_bytes(above, start);
    unfilter_rows(group, 0, 0, start, step, step);
    for (int64_t first = start; first < start + length; first += tile_bytes) {
        const int64_t end = min64(first + tile_bytes, start + length);
        await_bytes(above, end);
        unfilter_wavefront(group->data, group->pitch, first, end - first, step);
        report_bytes(own, end - start + step);
    }
    await_bytes(above, size);
    unfilter_rows(group, start + length, step, size, 0, step);
    report_bytes(own, size);
}

/* Groups go to threads as they arrive, so that none waits for one that is still waking up. */
static void unfilter_next_group(void *context, int64_t index, int slot) {
    struct relay *relay = context;
    const int64_t number = relay->next_group++;
    const int64_t y = relay->lines.rows.first + number * WAVEFRONT_ROWS;
    const struct view group =
        view_band(&relay->lines, make_rows(y, min64(y + WAVEFRONT_ROWS, relay->lines.rows.end)));
    unfilter_group(&group, relay->step, relay->tile_bytes, &relay->progress[number],
                   &relay->progress[number + 1]);
}

bool unfilter_scanlines(const struct view *lines, int step, struct pool *pool, cuimg_error *error) {
    for (int64_t y = lines->rows.first; y < lines->rows.end; y++)
        if (*view_row(lines, y) >= PNG_FILTERS)
            return fail(error, CUIMG_ERROR_CORRUPT, "row %" PRId64 " has the unknown filter %d", y,
                        *view_row(lines, y));
    const bool shared = pool_threads(pool) > 1 && lines->width >= (int64_t)MIN_TILES * TILE_BYTES;
    for (int64_t y = lines->rows.first, end; y < lines->rows.end; y = end) {
        end = min64(y + (int64_t)GROUPS_AT_ONCE * WAVEFRONT_ROWS, lines->rows.end);
        struct relay relay = {.lines = view_band(lines, make_rows(y, end)),
                              .step = step,
                              .tile_bytes = shared ? TILE_BYTES : lines->width,
                              .progress[0].bytes = lines->width};
        pool_for(shared ? pool : NULL, ceil_div(end - y, WAVEFRONT_ROWS), unfilter_next_group,
                 &relay);
    }
    return true;
}
