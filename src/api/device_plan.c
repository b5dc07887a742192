/* Filters on the caller's device memory and stream. */
#include "api/context.h"
#include "api/filter.h"
#include "api/pixels.h"
#include "plan/tiles.h"

struct cuimg_device_plan {
    struct plan plan;
    struct device_plan *on_device;
};

cuimg_device_plan *cuimg_device_plan_create(const cuimg_filter *filter, cuimg_shape shape,
                                            int gpu_index, cuimg_error *error) {
    error = OR_ZEROS(cuimg_error, error);
    cuimg_device_plan *plan = allocate(1, sizeof *plan, error);
    /* The caller allocates the pixels, and so sets their limit. */
    struct plan_request request = {.backend = BACKEND_GPU, .max_pixels = UINT64_MAX};
    if (plan && check_one_result(filter->chain, error) && import_shape(shape, &request.in, error) &&
        plan_chain(&plan->plan, filter->chain, &request, error)) {
        plan->on_device = device_plan_create(gpu_index, &plan->plan, error);
        if (plan->on_device)
            return plan;
        plan_free(&plan->plan);
    }
    free(plan);
    return NULL;
}

void cuimg_device_plan_free(cuimg_device_plan *plan) {
    if (!plan)
        return;
    device_plan_destroy(plan->on_device);
    plan_free(&plan->plan);
    free(plan);
}

cuimg_shape cuimg_device_plan_shape(const cuimg_device_plan *plan) {
    return export_shape(plan->plan.out);
}

size_t cuimg_device_plan_workspace_size(const cuimg_device_plan *plan) {
    return device_plan_workspace_size(plan->on_device);
}

static bool check_workspace(const cuimg_device_plan *plan, const void *workspace,
                            cuimg_error *error) {
    const size_t size = cuimg_device_plan_workspace_size(plan);
    if (size > 0 && (!workspace || (uintptr_t)workspace % DEVICE_ALIGNMENT != 0))
        return fail(error, CUIMG_ERROR_USAGE,
                    "the plan needs a workspace of %zu bytes, aligned to %d", size,
                    DEVICE_ALIGNMENT);
    return true;
}

bool cuimg_device_plan_run(const cuimg_device_plan *plan, const void *input, size_t input_pitch,
                           void *result, size_t result_pitch, void *workspace,
                           struct CUstream_st *stream, cuimg_error *error) {
    error = OR_ZEROS(cuimg_error, error);
    struct image in = {.shape = plan->plan.in}, out = {.shape = plan->plan.out};
    return import_view(in.shape, input, input_pitch, &in.view, error) &&
           import_view(out.shape, result, result_pitch, &out.view, error) &&
           check_apart(&in, &out, error) && check_workspace(plan, workspace, error) &&
           device_plan_run(plan->on_device, &in.view, &out.view, workspace, stream, error);
}
