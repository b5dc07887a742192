#include <math.h>

#include "core/memory.h"
#include "ops/histogram/sums.h"

void totals_merge(struct channel_totals *totals, const struct channel_totals *other) {
    if (other->count == 0)
        return;
    if (totals->count == 0 || other->min < totals->min)
        totals->min = other->min;
    if (totals->count == 0 || other->max > totals->max)
        totals->max = other->max;
    totals->count += other->count;
    totals->whole_sum += other->whole_sum;
    totals->whole_squares += other->whole_squares;
    totals->real_sum += other->real_sum;
    totals->real_squares += other->real_squares;
}

double totals_mean(const struct channel_totals *totals) {
    if (totals->min == totals->max)
        return totals->min;
    return ((double)totals->whole_sum + totals->real_sum) / (double)totals->count;
}

double totals_deviation(const struct channel_totals *totals) {
    if (totals->min == totals->max)
        return 0;
    /* Integers are first measured from the one nearest their mean, exactly, so that a small
     * deviation is not lost beside a large mean. */
    const __int128_t origin = totals->real_squares == 0 ? llround(totals_mean(totals)) : 0;
    const __int128_t sum = (__int128_t)totals->whole_sum - origin * totals->count;
    const __int128_t squares =
        (__int128_t)totals->whole_squares - origin * ((__int128_t)totals->whole_sum + sum);
    const double count = (double)totals->count, mean = ((double)sum + totals->real_sum) / count;
    return sqrt(fmax(((double)squares + totals->real_squares) / count - mean * mean, 0));
}

struct reading {
    struct shape image;
    struct channel_totals *totals;
    union sum *columns;
    line_visitor *visit;
    void *context;
};

static struct shape summed_shape(const struct plan *plan) {
    return plan->ops[plan->count - 1].in;
}

static void total_row(struct shape image, const uint8_t *row, struct channel_totals *totals) {
    const struct segment_sums *sums = (const struct segment_sums *)row;
    for (int64_t x = 0; x < image.width; x += SEGMENT_PIXELS) {
        for (int c = 0; c < image.layout.channels; c++, sums++) {
            struct channel_totals part = {.count = (uint64_t)min64(image.width - x, SEGMENT_PIXELS),
                                          .min = sums->min,
                                          .max = sums->max};
            if (image.layout.type == SAMPLE_F32) {
                part.real_sum = sums->sum.real;
                part.real_squares = sums->squares.real;
            } else {
                part.whole_sum = sums->sum.whole;
                part.whole_squares = sums->squares.whole;
            }
            totals_merge(&totals[c], &part);
        }
    }
}

static bool total_band(void *context, const struct view *band, cuimg_error *error) {
    const struct reading *reading = context;
    for (int64_t y = band->rows.first; y < band->rows.end; y++)
        total_row(reading->image, view_row(band, y), reading->totals);
    return true;
}

bool read_totals(const struct plan *plan, struct row_source *result, const struct pool *pool,
                 struct channel_totals totals[MAX_CHANNELS], cuimg_error *error) {
    struct reading reading = {.image = summed_shape(plan), .totals = totals};
    return rows_for_each_band(result, pool, total_band, &reading, error);
}

static bool visit_rows(void *context, const struct view *band, cuimg_error *error) {
    const struct reading *reading = context;
    const struct layout layout = reading->image.layout;
    for (int64_t y = band->rows.first; y < band->rows.end; y++) {
        struct channel_totals totals[MAX_CHANNELS] = {0};
        total_row(reading->image, view_row(band, y), totals);
        union sum sums[MAX_CHANNELS];
        for (int c = 0; c < layout.channels; c++)
            sums[c] = layout.type == SAMPLE_F32
                          ? (union sum){.real = totals[c].real_sum}
                          : (union sum){.whole = (uint64_t)totals[c].whole_sum};
        if (!reading->visit(reading->context, y, sums, error))
            return false;
    }
    return true;
}

static bool add_strips(void *context, const struct view *band, cuimg_error *error) {
    const struct reading *reading = context;
    const int64_t count = band->width;
    for (int64_t y = band->rows.first; y < band->rows.end; y++) {
        const union sum *strip = (const union sum *)view_row(band, y);
        if (reading->image.layout.type == SAMPLE_F32)
            for (int64_t i = 0; i < count; i++)
                reading->columns[i].real += strip[i].real;
        else
            for (int64_t i = 0; i < count; i++)
                reading->columns[i].whole += strip[i].whole;
    }
    return true;
}

bool read_line_sums(const struct plan *plan, struct row_source *result, const struct pool *pool,
                    line_visitor *visit, void *context, cuimg_error *error) {
    struct reading reading = {.image = summed_shape(plan), .visit = visit, .context = context};
    if (planned_axis(plan) == SUMS_BY_ROW)
        return rows_for_each_band(result, pool, visit_rows, &reading, error);
    reading.columns = allocate_zeroed((size_t)result->shape.width, sizeof(union sum), error);
    bool ok = reading.columns && rows_for_each_band(result, pool, add_strips, &reading, error);
    for (int64_t x = 0; ok && x < reading.image.width; x++)
        ok = visit(context, x, reading.columns + x * reading.image.layout.channels, error);
    free(reading.columns);
    return ok;
}
