#include "api/context.h"

#include "api/interruptible.h"
#include "core/resources.h"

struct cuimg_context {
    struct pool *pool;
    struct budget budget;
    struct gpu *gpu;
    uint64_t max_pixels;
    bool interruptible;
};

const char *cuimg_version(void) {
    return CUIMG_VERSION_TEXT;
}

int cuimg_default_threads(void) {
    return default_threads();
}

static bool start(cuimg_context *context, const cuimg_context_options *options,
                  cuimg_error *error) {
    if (options->threads < 0)
        return fail(error, CUIMG_ERROR_USAGE, "cannot work on %d threads", options->threads);
    context->max_pixels = options->max_pixels;
    context->interruptible = options->interrupted;
    const int threads = options->threads ? options->threads : default_threads();
    context->pool = pool_create(threads, error);
    context->budget =
        budget_create(context->pool,
                      options->host_memory ? options->host_memory : default_memory_budget(threads));
    if (context->pool)
        pool_set_interruption(context->pool, options->interrupted, options->user);
    if (!context->pool || !options->use_gpu)
        return context->pool != NULL;
    context->gpu = gpu_open(
        &(struct gpu_options){.index = options->gpu_index, .memory_budget = options->gpu_memory},
        error);
    return context->gpu != NULL;
}

cuimg_context *cuimg_context_create(const cuimg_context_options *options, cuimg_error *error) {
    error = OR_ZEROS(cuimg_error, error);
    cuimg_context *context = allocate_zeroed(1, sizeof *context, error);
    if (context && start(context, OR_ZEROS(cuimg_context_options, options), error))
        return context;
    cuimg_context_free(context);
    return NULL;
}

void cuimg_context_free(cuimg_context *context) {
    if (context && context->gpu)
        gpu_close(context->gpu);
    pool_destroy(context_pool(context));
    free(context);
}

struct pool *context_pool(const cuimg_context *context) {
    return context ? context->pool : NULL;
}

struct budget *context_budget(cuimg_context *context) {
    return context ? &context->budget : NULL;
}

struct gpu *context_gpu(const cuimg_context *context) {
    return context ? context->gpu : NULL;
}

enum backend context_backend(const cuimg_context *context) {
    return context_gpu(context) ? BACKEND_GPU : BACKEND_CPU;
}

uint64_t context_max_pixels(const cuimg_context *context) {
    return context && context->max_pixels ? context->max_pixels : DEFAULT_MAX_PIXELS;
}

struct row_source *context_rows(const cuimg_context *context, const struct plan *plan,
                                struct row_source *input, cuimg_error *error) {
    struct row_source *rows =
        planned_rows(plan, input, context_gpu(context), context_pool(context), NULL, error);
    int64_t pixels = input->shape.width * input->shape.height;
    for (int i = 0; i < plan->count; i++)
        pixels += plan->ops[i].out.width * plan->ops[i].out.height;
    return context && context->interruptible
               ? interruptible_rows(rows, pixels, context->pool, error)
               : rows;
}

bool run_plan(const cuimg_context *context, const struct plan *plan, struct row_source *input,
              const struct view *result, cuimg_error *error) {
    struct row_source *rows = context_rows(context, plan, input, error);
    const bool ok = rows && rows->read(rows, result, error);
    rows_close(rows);
    return ok;
}
