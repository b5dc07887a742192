/* Any text is refused with a message, or is a chain that plans and runs within its buffers.
 * The first three bytes choose the image. */
#include <string.h>

#include "backend/cpu/rows.h"
#include "core/memory.h"
#include "plan/planner.h"
#include "round_trip.h"

enum { SHAPE_BYTES = 3, LONGEST_TEXT = 200, LONGEST_SIDE = 24, MOST_PIXELS = 1024 };

static void run(const struct plan *plan) {
    cuimg_error error;
    struct image in, out;
    require(image_create(&in, plan->in, &error));
    /* No float made of these bytes is infinite. */
    for (int64_t i = 0; i < row_bytes(in.shape) * in.shape.height; i++)
        in.view.data[i] = (uint8_t)(i * i % 64);
    struct row_source input = resident_rows(in.shape, in.view);
    struct row_source *result = cpu_rows(plan, &input, NULL, NULL, &error);
    require(result && rows_load(result, &out, &error));
    rows_close(result);
    image_free(&out);
    image_free(&in);
}

static void plan_and_run(const struct chain *chain, struct shape in) {
    cuimg_error error;
    struct plan on_cpu, on_gpu;
    struct plan_request request = {.in = in, .backend = BACKEND_CPU, .max_pixels = MOST_PIXELS};
    const bool accepted = plan_chain(&on_cpu, chain, &request, &error);
    request.backend = BACKEND_GPU;
    require(plan_chain(&on_gpu, chain, &request, &error) == accepted);
    if (!accepted)
        return;
    require(same_shape(on_cpu.out, on_gpu.out));
    run(&on_cpu);
    plan_free(&on_cpu);
    plan_free(&on_gpu);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char text[LONGEST_TEXT + 1] = {0};
    if (size < SHAPE_BYTES || size > SHAPE_BYTES + LONGEST_TEXT)
        return 0;
    memcpy(text, data + SHAPE_BYTES, size - SHAPE_BYTES);
    /* Matrix files are to come from the samples, and not from anywhere on the machine. */
    if (strstr(text, "=/") || strstr(text, "\\/") || strstr(text, "../"))
        return 0;

    cuimg_error error = {0};
    struct chain *chain = chain_parse(text, &error);
    if (!chain) {
        require(error.status != CUIMG_OK && error.message[0]);
        return 0;
    }
    const struct layout layout =
        make_layout(1 + data[2] % MAX_CHANNELS, (enum sample_type)(data[2] / MAX_CHANNELS % 3));
    plan_and_run(chain,
                 (struct shape){1 + data[0] % LONGEST_SIDE, 1 + data[1] % LONGEST_SIDE, layout});
    chain_free(chain);
    return 0;
}
