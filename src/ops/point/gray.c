#include "ops/point/gray.h"

#include "kernels/ops/point/luma.h"
#include "ops/point/pixel_map.h"
#include "ops/point/pointwise.h"

SPECIALISED void gray_row(const uint8_t *restrict in, uint8_t *restrict out, int64_t width,
                          int channels, enum sample_type type) {
    for (int64_t x = 0; x < width; x++) {
        const int64_t from = x * channels, to = x * (channels - 2);
        const uint32_t red = load_sample(in, from, type), green = load_sample(in, from + 1, type),
                       blue = load_sample(in, from + 2, type);
        store_sample(out, to, type, luma(red, green, blue));
        if (has_alpha(channels))
            store_sample(out, to + 1, type, load_sample(in, from + 3, type));
    }
}

VECTORISED static void gray_pixels(struct layout in, uint8_t *restrict to,
                                   const uint8_t *restrict from, int64_t count) {
    const bool alpha = has_alpha(in.channels);
    if (in.type == SAMPLE_U8)
        alpha ? gray_row(from, to, count, 4, SAMPLE_U8) : gray_row(from, to, count, 3, SAMPLE_U8);
    else
        alpha ? gray_row(from, to, count, 4, SAMPLE_U16) : gray_row(from, to, count, 3, SAMPLE_U16);
}

static void gray_run(const struct op *op, const void *context, uint8_t *restrict to,
                     const uint8_t *restrict from, int64_t count) {
    const struct layout in = op->in.layout;
    const int64_t done = in.type == SAMPLE_U8 ? gray_with_avx2(to, from, count, in.channels) : 0;
    gray_pixels(in, to + done * op->out.layout.channels, from + done * in.channels, count - done);
}

static void gray_on_cpu(const struct op *op, const struct task *task, void *scratch) {
    map_band(gray_run, op, task, NULL);
}

const struct op_kind gray_op = {.name = "gray", .cpu = gray_on_cpu, .gpu = ON_GPU(launch_gray)};

bool plan_gray(struct plan *plan, cuimg_error *error) {
    struct shape out = plan->out;
    if (colour_channels(out.layout.channels) == 1)
        return true;
    out.layout.channels -= 2;
    if (out.layout.type == SAMPLE_F32)
        return plan_pixel_map(plan, MAP_gray, out.layout.channels, NULL, error);
    return plan_add(plan, &gray_op, out, error);
}
