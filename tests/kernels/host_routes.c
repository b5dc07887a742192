/* The routes that start and end in host memory. */
#include "backend/cuda/gpu.h"
#include "plan/bands.h"
#include "tests/kernels/trial.h"

static void run_within(struct trial *trial, uint64_t budget) {
    cuimg_error error;
    const struct gpu_options options = {.memory_budget = budget, .tight_buffers = true};
    struct gpu *gpu = gpu_open(&options, &error);
    trial_require(trial, gpu, error.message);
    struct row_source input = resident_rows(trial->in.shape, trial->in.view);
    struct row_source *rows = gpu_rows(gpu, &trial->plan, &input, NULL, &error);
    struct image result;
    trial_require(trial, rows && rows_load(rows, &result, &error), error.message);
    trial_compare(trial, &result.view);
    image_free(&result);
    rows_close(rows);
    gpu_close(gpu);
}

void run_whole(struct trial *trial) {
    trial->route = "whole";
    run_within(trial, 0);
}

void run_in_bands(struct trial *trial) {
    enum { BANDS = 3 };
    trial->route = "in bands";
    const struct plan *plan = &trial->plan;
    const int64_t in_size = row_bytes(plan->in) * plan->in.height;
    const int64_t out_size = row_bytes(plan->out) * plan->out.height;
    const int64_t band = max64(min64(in_size, out_size), max64(in_size, out_size) / BANDS) / BANDS;
    uint64_t budget = bands_memory(plan, &(struct band_sizes){max64(band, 1), 1, 0});
    for (int i = 0; i < plan->count; i++)
        budget += plan->ops[i].tables_size + plan->ops[i].state_size;
    run_within(trial, budget);
}
