/* What the public functions share: the context, and their way with errors and options. */
#pragma once

#include "backend/cuda/gpu.h"
#include "core/budget.h"
#include "cuimg.h"

/* Callers may pass NULL for an error or for options; the code below the API may not. */
#define OR_ZEROS(type, pointer) ((pointer) ? (pointer) : &(type){0})

/* Each takes a NULL context too. */
struct pool *context_pool(const cuimg_context *context);
struct budget *context_budget(cuimg_context *context); /* NULL without a context */
struct gpu *context_gpu(const cuimg_context *context);
enum backend context_backend(const cuimg_context *context);
uint64_t context_max_pixels(const cuimg_context *context);

/* The rows that `plan` makes of `input`, on the back end that it was made for. */
struct row_source *context_rows(const cuimg_context *context, const struct plan *plan,
                                struct row_source *input, cuimg_error *error);

/* Puts all of those rows into `result`. */
bool run_plan(const cuimg_context *context, const struct plan *plan, struct row_source *input,
              const struct view *result, cuimg_error *error);
