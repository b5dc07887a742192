#include <string.h>

#include "api/context.h"
#include "api/pixels.h"
#include "ops/histogram/sums.h"

/* An image's partial sums, ready to be read. */
struct partial_sums {
    struct plan plan;
    struct row_source pixels, *rows;
};

static bool open_sums(struct partial_sums *sums, const cuimg_context *context,
                      const struct image *in, enum sums_axis axis, cuimg_error *error) {
    sums->pixels = resident_rows(in->shape, in->view);
    sums->plan = plan_start(in->shape, context_backend(context), UINT64_MAX);
    sums->plan.step = "stats";
    sums->rows = plan_sums(&sums->plan, axis, error)
                     ? context_rows(context, &sums->plan, &sums->pixels, error)
                     : NULL;
    if (!sums->rows)
        plan_free(&sums->plan);
    return sums->rows != NULL;
}

static void close_sums(struct partial_sums *sums) {
    rows_close(sums->rows);
    plan_free(&sums->plan);
}

typedef struct channel_totals image_totals[MAX_CHANNELS];

static cuimg_statistics export_totals(const image_totals totals, int channels) {
    cuimg_statistics statistics = {.channels = channels, .pixels = (int64_t)totals[0].count};
    _Static_assert(sizeof statistics.exact_sums >= sizeof(image_totals), "the totals fit");
    memcpy(statistics.exact_sums, totals, sizeof(image_totals));
    for (int c = 0; c < channels; c++) {
        statistics.min[c] = totals[c].min;
        statistics.max[c] = totals[c].max;
        statistics.mean[c] = totals_mean(&totals[c]);
        statistics.deviation[c] = totals_deviation(&totals[c]);
    }
    return statistics;
}

static bool add_image(const cuimg_context *context, const struct image *image, image_totals totals,
                      cuimg_error *error) {
    struct partial_sums sums;
    if (!open_sums(&sums, context, image, SUMS_BY_ROW, error))
        return false;
    const bool ok = read_totals(&sums.plan, sums.rows, context_pool(context), totals, error);
    close_sums(&sums);
    return ok;
}

/* Every row has sums of its own, so short ones are joined where the order cannot matter. */
static int64_t rows_to_join(const struct image *image) {
    const struct shape shape = image->shape;
    if (shape.layout.type == SAMPLE_F32 || image->view.pitch != row_bytes(shape))
        return 1;
    return clamp64(SEGMENT_PIXELS / shape.width, 1, shape.height);
}

/* `count` rows from y on, with every `joined` of them as one. */
static struct image joined_rows(const struct image *image, int64_t y, int64_t count,
                                int64_t joined) {
    const struct shape shape = {image->shape.width * joined, count / joined, image->shape.layout};
    return (struct image){shape,
                          whole_view(shape, view_row(&image->view, y), image->view.pitch * joined)};
}

bool cuimg_measure(cuimg_context *context, const cuimg_image *image, cuimg_statistics *statistics,
                   cuimg_error *error) {
    error = OR_ZEROS(cuimg_error, error);
    struct image in;
    if (!import_image(image, &in, error))
        return false;
    const int64_t joined = rows_to_join(&in), rest = in.shape.height % joined;
    const struct image parts[] = {joined_rows(&in, rest, in.shape.height - rest, joined),
                                  joined_rows(&in, 0, rest, max64(rest, 1))};
    image_totals totals = {0};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (parts[i].shape.height > 0 && !add_image(context, &parts[i], totals, error))
            return false;
    *statistics = export_totals(totals, image->shape.channels);
    return true;
}

void cuimg_statistics_merge(cuimg_statistics *total, const cuimg_statistics *more) {
    image_totals totals, others;
    memcpy(totals, total->exact_sums, sizeof totals);
    memcpy(others, more->exact_sums, sizeof others);
    for (int c = 0; c < more->channels; c++)
        totals_merge(&totals[c], &others[c]);
    *total = export_totals(totals, (int)max64(total->channels, more->channels));
}

struct line_table {
    struct layout layout;
    double *sums;
};

/* A line has under 2^31 samples of under 2^16 each, so a double holds its sum exactly. */
static bool store_line(void *context, int64_t index, const union sum *sums, cuimg_error *error) {
    const struct line_table *table = context;
    for (int c = 0; c < table->layout.channels; c++)
        table->sums[index * table->layout.channels + c] =
            table->layout.type == SAMPLE_F32 ? sums[c].real : (double)sums[c].whole;
    return true;
}

bool cuimg_sum_lines(cuimg_context *context, const cuimg_image *image, cuimg_lines lines,
                     double *sums, cuimg_error *error) {
    error = OR_ZEROS(cuimg_error, error);
    struct partial_sums partial;
    struct image in;
    if (!import_image(image, &in, error) ||
        !open_sums(&partial, context, &in, lines == CUIMG_ROWS ? SUMS_BY_ROW : SUMS_BY_COLUMN,
                   error))
        return false;
    struct line_table table = {.layout = partial.plan.in.layout};
    table.sums = sums;
    const bool ok = read_line_sums(&partial.plan, partial.rows, context_pool(context), store_line,
                                   &table, error);
    close_sums(&partial);
    return ok;
}
