#include "tests/kernels/trial.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "backend/cpu/rows.h"

static bool plan_for(struct plan *plan, const struct chain *chain, struct shape in,
                     enum backend backend, cuimg_error *error) {
    static const struct metadata adobe_rgb = {.exif.says_adobe_rgb = true};
    struct plan_request request = {.in = in, .backend = backend, .max_pixels = DEFAULT_MAX_PIXELS};
    struct buffer profile = {0};
    const bool ok = request_profile(&request, chain, &adobe_rgb, &profile, error) &&
                    plan_chain(plan, chain, &request, error);
    buffer_free(&profile);
    return ok;
}

static void run_on_cpu(struct trial *trial, const struct plan *plan, struct pool *pool) {
    cuimg_error error;
    trial_require(trial, image_create(&trial->in, plan->in, &error), error.message);
    fill_pixels(&trial->in, trial->pattern, (uint64_t)row_bytes(plan->in), pool);
    struct row_source input = resident_rows(plan->in, trial->in.view);
    struct row_source *result = cpu_rows(plan, &input, pool, NULL, &error);
    trial_require(trial, result && rows_load(result, &trial->expected, &error), error.message);
    rows_close(result);
}

/* Listed here, since the table of steps is what is being tested. */
static bool is_defined_on_counts(const struct chain *chain) {
    return strstr(chain->text, "otsu") || strstr(chain->text, "sauvola") ||
           strstr(chain->text, "clahe");
}

bool trial_begin(struct trial *trial, const struct chain *chain, struct shape in,
                 enum pattern pattern, struct pool *pool) {
    *trial = (struct trial){.chain = chain, .pattern = pattern, .in.shape = in, .route = "CPU"};
    struct plan plan;
    cuimg_error error;
    const bool accepted = plan_for(&plan, chain, in, BACKEND_CPU, &error);
    trial_require(trial, plan_for(&trial->plan, chain, in, BACKEND_GPU, &error) == accepted,
                  "only one back end accepts the image");
    if (!accepted) {
        /* Only an image's size, or its floats, are a reason. */
        const struct shape plain = {in.width, in.height, make_layout(1, SAMPLE_U8)};
        const bool wants_counts = in.layout.type == SAMPLE_F32 && is_defined_on_counts(chain);
        trial_require(
            trial, wants_counts || !plan_for(&plan, chain, plain, BACKEND_CPU, &(cuimg_error){0}),
            error.message);
        return false;
    }
    trial_require(trial, same_shape(plan.out, trial->plan.out), "the results differ in shape");
    run_on_cpu(trial, &plan, pool);
    plan_free(&plan);
    return true;
}

void trial_end(struct trial *trial) {
    plan_free(&trial->plan);
    image_free(&trial->in);
    image_free(&trial->expected);
}

void trial_require(const struct trial *trial, bool condition, const char *problem) {
    const struct shape in = trial->in.shape;
    if (!condition)
        fail_msg("%s on %" PRId64 "x%" PRId64 " %s %s (white %" PRIu32 "), %s, %s: %s",
                 trial->chain->text, in.width, in.height, sample_type_name(in.layout.type),
                 channels_name(in.layout.channels), in.layout.white, pattern_name(trial->pattern),
                 trial->route, problem);
}

static double sample_at(const void *row, int64_t i, enum sample_type type) {
    if (type == SAMPLE_F32)
        return ((const float *)row)[i];
    return type == SAMPLE_U8 ? ((const uint8_t *)row)[i] : ((const uint16_t *)row)[i];
}

static void report_difference(const struct trial *trial, const uint8_t *row, int64_t y) {
    const struct layout layout = trial->expected.shape.layout;
    const uint8_t *expected = view_row(&trial->expected.view, y);
    int64_t byte = 0;
    while (row[byte] == expected[byte])
        byte++;
    const int64_t i = byte / sample_bytes(layout.type);
    char problem[160];
    snprintf(problem, sizeof problem,
             "at x %" PRId64 ", y %" PRId64 ", channel %d the CPU gives %.9g and the kernel %.9g",
             i / layout.channels, y, (int)(i % layout.channels),
             sample_at(expected, i, layout.type), sample_at(row, i, layout.type));
    trial_require(trial, false, problem);
}

void trial_compare(const struct trial *trial, const struct view *result) {
    const size_t row_size = (size_t)row_bytes(trial->expected.shape);
    for (int64_t y = 0; y < trial->expected.shape.height; y++)
        if (memcmp(view_row(result, y), view_row(&trial->expected.view, y), row_size) != 0)
            report_difference(trial, view_row(result, y), y);
}
