/* Stands in for the rest of this folder in a build without CUDA. */
#include "backend/cuda/streams.h"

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

uint64_t gpu_available_memory(const struct gpu *gpu, uint64_t wanted) {
    return 0;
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

size_t plan_tables_size(const struct plan *plan) {
    return 0;
}

size_t gpu_workspace_size(const struct gpu *gpu, const struct plan *plan) {
    return 0;
}

bool gpu_send_tables(const struct gpu *gpu, void *stream, const struct plan *plan, uint8_t *tables,
                     cuimg_error *error) {
    return refuse(error);
}

bool gpu_run_plan(const struct gpu *gpu, void *stream, const struct plan_run *run,
                  cuimg_error *error) {
    return refuse(error);
}

void *gpu_allocate(const struct gpu *gpu, size_t size, cuimg_error *error) {
    return refuse(error);
}

void gpu_free(const struct gpu *gpu, void *memory, void *event) {
}

void *gpu_stream_create(const struct gpu *gpu, cuimg_error *error) {
    return refuse(error);
}

void gpu_stream_destroy(const struct gpu *gpu, void *stream) {
}

bool gpu_stream_id(const struct gpu *gpu, void *stream, uint64_t *id, cuimg_error *error) {
    return refuse(error);
}

bool gpu_stream_finish(const struct gpu *gpu, void *stream, cuimg_error *error) {
    return refuse(error);
}

bool gpu_mark_stream(const struct gpu *gpu, void *stream, void **event, cuimg_error *error) {
    return refuse(error);
}

bool gpu_mark_all_streams(const struct gpu *gpu, void **event, cuimg_error *error) {
    return refuse(error);
}

bool gpu_has_passed(const struct gpu *gpu, void *event) {
    return true;
}

bool gpu_queue_after(const struct gpu *gpu, void *stream, void *event, cuimg_error *error) {
    return refuse(error);
}

void gpu_ignore_captures(const struct gpu *gpu) {
}

bool gpu_pack(const struct gpu *gpu, void *stream, const struct packing *packing,
              cuimg_error *error) {
    return refuse(error);
}

bool gpu_make_dense(const struct gpu *gpu, void *stream, const struct strided_image *image,
                    uint8_t *dense, cuimg_error *error) {
    return refuse(error);
}

bool gpu_download(const struct gpu *gpu, void *event, void *to, struct bytes from,
                  cuimg_error *error) {
    return refuse(error);
}
