/* Stands in for the rest of this folder in a build without CUDA. */
#include "backend/cuda/gpu.h"

static void *refuse(cuimg_error *error) {
    error_set(error, CUIMG_ERROR_NO_DEVICE,
              "this cuimg was built without CUDA; install the CUDA toolkit and build it again");
    return NULL;
}

bool gpu_count(int *count, cuimg_error *error) {
    *count = 0;
    return refuse(error);
}

bool gpu_describe(int index, cuimg_gpu_info *description, cuimg_error *error) {
    return refuse(error);
}

struct gpu *gpu_open(const struct gpu_options *options, cuimg_error *error) {
    return refuse(error);
}

void gpu_close(struct gpu *gpu) {
}

struct row_source *gpu_rows(struct gpu *gpu, const struct plan *plan, struct row_source *input,
                            struct timing *timing, cuimg_error *error) {
    return refuse(error);
}

struct executor *gpu_executor_create(struct gpu *gpu, struct timing *timing, cuimg_error *error) {
    return refuse(error);
}

struct device_plan *device_plan_create(int device, const struct plan *plan, cuimg_error *error) {
    return refuse(error);
}

void device_plan_destroy(struct device_plan *device_plan) {
}

size_t device_plan_workspace_size(const struct device_plan *device_plan) {
    return 0;
}

bool device_plan_run(const struct device_plan *device_plan, const struct view *in,
                     const struct view *out, void *workspace, void *stream, cuimg_error *error) {
    return refuse(error);
}
