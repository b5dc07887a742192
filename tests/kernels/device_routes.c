/* The routes on a caller's device memory, where the bytes between rows are not the kernel's. */
#include <sanitizer/asan_interface.h>
#include <stdlib.h>

#include "backend/cuda/gpu.h"
#include "tests/kernels/trial.h"

/* A NaN as floats, so that padding that is read and then weighted by zero still shows. */
enum { INPUT_CANARY = 0xff, OUTPUT_CANARY = 0x5c, FAST_ALIGNMENT = 16 };

struct placement {
    int64_t offset, pitch;
};

/* An image on the device, in an allocation that ends with its last pixel. */
struct placed {
    uint8_t *memory;
    size_t size;
    struct shape shape;
    struct view view;
};

static struct placed place(struct shape shape, struct placement placement, int canary) {
    struct placed placed = {.shape = shape};
    placed.size =
        (size_t)(placement.offset + (shape.height - 1) * placement.pitch + row_bytes(shape));
    placed.memory = device_memory(placed.size);
    placed.view = whole_view(shape, placed.memory + placement.offset, placement.pitch);
    assert_cuda(cudaMemset(placed.memory, canary, placed.size));
    return placed;
}

static void copy_pixels(const struct view *to, const struct view *from, struct shape shape,
                        enum cudaMemcpyKind direction) {
    assert_cuda(cudaMemcpy2D(to->data, (size_t)to->pitch, from->data, (size_t)from->pitch,
                             (size_t)row_bytes(shape), (size_t)shape.height, direction));
}

/* On the emulator, AddressSanitizer can catch even a read of the padding. */
static void forbid_padding(const struct placed *placed) {
#ifdef CUIMG_EMULATED
    const int64_t row_size = row_bytes(placed->shape);
    for (int64_t y = 0; y + 1 < placed->shape.height; y++)
        ASAN_POISON_MEMORY_REGION(view_row(&placed->view, y) + row_size,
                                  (size_t)(placed->view.pitch - row_size));
#endif
}

static void run_plan(const struct trial *trial, const struct placed *in, const struct placed *out) {
    cuimg_error error;
    copy_pixels(&in->view, &trial->in.view, in->shape, cudaMemcpyHostToDevice);
    struct device_plan *plan = device_plan_create(0, &trial->plan, &error);
    trial_require(trial, plan, error.message);
    const size_t workspace_size = device_plan_workspace_size(plan);
    void *workspace = workspace_size ? device_memory(workspace_size) : NULL;
    assert_cuda(cudaDeviceSynchronize());
    forbid_padding(in);
    trial_require(trial, device_plan_run(plan, &in->view, &out->view, workspace, NULL, &error),
                  error.message);
    const cudaError_t result = cudaDeviceSynchronize();
    trial_require(trial, result == cudaSuccess, cudaGetErrorName(result));
    device_free(workspace);
    device_plan_destroy(plan);
}

static bool only_canaries(const uint8_t *from, const uint8_t *end) {
    while (from < end && *from == OUTPUT_CANARY)
        from++;
    return from >= end;
}

static void check_with_canaries(const struct trial *trial, const struct placed *out) {
    uint8_t *copy = malloc(out->size);
    assert_non_null(copy);
    device_download(copy, out->memory, out->size);
    const struct view result =
        whole_view(out->shape, copy + (out->view.data - out->memory), out->view.pitch);
    const uint8_t *padding = copy;
    for (int64_t y = 0; y < out->shape.height; y++) {
        trial_require(trial, only_canaries(padding, view_row(&result, y)),
                      "a kernel wrote between the rows");
        padding = view_row(&result, y) + row_bytes(out->shape);
    }
    trial_compare(trial, &result);
    free(copy);
}

static void check_pixels_only(const struct trial *trial, const struct placed *out) {
    struct image result;
    cuimg_error error;
    trial_require(trial, image_create(&result, out->shape, &error), error.message);
    copy_pixels(&result.view, &out->view, out->shape, cudaMemcpyDeviceToHost);
    trial_compare(trial, &result.view);
    image_free(&result);
}

static void run_placed(const struct trial *trial, struct placement (*placement)(struct shape),
                       void (*check)(const struct trial *, const struct placed *)) {
    const struct placed in = place(trial->plan.in, placement(trial->plan.in), INPUT_CANARY);
    const struct placed out = place(trial->plan.out, placement(trial->plan.out), OUTPUT_CANARY);
    run_plan(trial, &in, &out);
    check(trial, &out);
    device_free(in.memory);
    device_free(out.memory);
}

static struct placement aligned(struct shape shape) {
    return (struct placement){FAST_ALIGNMENT, round_up(row_bytes(shape) + 1, FAST_ALIGNMENT)};
}

/* The pitch is an odd number of samples, so the rows go through every alignment. */
static struct placement unaligned(struct shape shape) {
    const int64_t sample = sample_bytes(shape.layout.type);
    return (struct placement){shape.height % 4 * sample,
                              ((row_bytes(shape) / sample + 8) | 1) * sample};
}

static struct placement far_apart(struct shape shape) {
    const int64_t span = INT64_C(9) << 29, largest_pitch = INT64_C(1) << 30;
    const int64_t pitch = clamp64(span / shape.height, row_bytes(shape), largest_pitch);
    return (struct placement){0, round_up(pitch, FAST_ALIGNMENT)};
}

void run_aligned(struct trial *trial) {
    trial->route = "aligned rows";
    run_placed(trial, aligned, check_with_canaries);
}

void run_unaligned(struct trial *trial) {
    trial->route = "unaligned rows";
    run_placed(trial, unaligned, check_with_canaries);
}

void run_far_apart(struct trial *trial) {
    trial->route = "rows far apart";
    run_placed(trial, far_apart, check_pixels_only);
}
