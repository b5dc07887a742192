#include "ops/headroom.h"

#include <math.h>

#include "core/vectorise.h"

/* Leaves room for a gain of 3e8. Beyond it lie few measurements, but the marks of missing ones. */
static const float LARGEST_SAMPLE = 1e30F;

struct guard {
    struct row_source rows;
    struct row_source *input;
    const char *step;
};

/* The first step that sums the input's floats, if integers come after it. */
static const char *step_that_hides_overflow(const struct plan *plan) {
    const char *step = NULL;
    for (int i = 0; i < plan->count && plan->ops[i].in.layout.type == SAMPLE_F32; i++) {
        const struct op *op = &plan->ops[i];
        if (!step && op->kind->sums)
            step = op->step;
        if (op->out.layout.type != SAMPLE_F32)
            return step;
    }
    return NULL;
}

VECTORISED static bool have_headroom(const float *samples, int64_t count) {
    int too_large = 0;
    for (int64_t i = 0; i < count; i++)
        too_large |= fabsf(samples[i]) > LARGEST_SAMPLE;
    return !too_large;
}

static bool read_guarded(struct row_source *source, const struct view *band, cuimg_error *error) {
    const struct guard *guard = (const struct guard *)source;
    if (!guard->input->read(guard->input, band, error))
        return false;
    for (int64_t y = band->rows.first; y < band->rows.end; y++)
        if (!have_headroom((const float *)view_row(band, y),
                           band->width * source->shape.layout.channels))
            return fail(error, CUIMG_ERROR_UNSUPPORTED,
                        "%s: samples beyond %g, such as marks of missing data, could overflow "
                        "float32; put levels=LOW..HIGH,depth=16 before it",
                        guard->step, (double)LARGEST_SAMPLE);
    return true;
}

static void close_guard(struct row_source *source) {
    rows_close(((struct guard *)source)->input);
    free(source);
}

bool guard_headroom(const struct plan *plan, struct row_source **input, cuimg_error *error) {
    const char *step = step_that_hides_overflow(plan);
    if (!step)
        return true;
    struct guard *guard = allocate(1, sizeof *guard, error);
    if (!guard)
        return false;
    *guard = (struct guard){
        {.shape = (*input)->shape, .read = read_guarded, .close = close_guard}, *input, step};
    *input = &guard->rows;
    return true;
}
