/* What the rest of this folder needs of a device: checked calls, and making it current. */
#pragma once

#include <cuda_runtime_api.h>

#include "backend/cuda/gpu.h"

struct gpu {
    struct gpu_options options; /* with the budget filled in */
    struct CUctx_st *context;   /* the device's primary one, which other CUDA code shares */
};

/* Turns a failure into a message that names `action` and says what to do. */
bool cuda_ok(cudaError_t result, const char *action, cuimg_error *error);
bool launch_ok(struct launch_status status, cuimg_error *error);

/* Every other CUDA call stands between these two, which nest. */
bool device_enter(const struct gpu *gpu, cuimg_error *error);
void device_leave(void);

/* Lowers `*budget`, or sets one of 0, to what can be had now. */
bool fit_budget_to_free_memory(const struct gpu *gpu, uint64_t *budget, cuimg_error *error);

void *device_allocate(size_t size, cuimg_error *error);
void *pinned_allocate(size_t size, cuimg_error *error);
/* Takes NULL too. */
void pinned_free(void *memory);

/* Rows start on a 32-byte sector of memory, unless buffers are to be tight. */
int64_t device_pitch_alignment(const struct gpu_options *device);
int64_t device_pitch(const struct gpu_options *device, struct shape shape);
size_t device_image_size(const struct gpu_options *device, struct shape shape);
struct view device_view(const struct gpu_options *device, struct shape shape, uint8_t *data);
