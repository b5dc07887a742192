#include "steps/gray.h"

#include <string.h>

#include "kernels/gray.h"
#include "kernels/shared/luma.h"
#include "steps/pointwise.h"
#include "steps/step.h"

/* As luma(), but by the weights' two bytes in turn, so that every sum fits 16 bits. */
SPECIALISED uint32_t luma_of_bytes(uint32_t red, uint32_t green, uint32_t blue) {
    const uint16_t low =
        (uint16_t)(LUMA_RED % 256 * red + LUMA_GREEN % 256 * green + LUMA_BLUE % 256 * blue);
    const uint16_t high = (uint16_t)(LUMA_RED / 256 * red + LUMA_GREEN / 256 * green +
                                     LUMA_BLUE / 256 * blue + LUMA_HALF / 256 + low / 256);
    return high / 256;
}

SPECIALISED void gray_row(const uint8_t *restrict in, uint8_t *restrict out, int64_t width,
                          int channels, enum sample_type type) {
    for (int64_t x = 0; x < width; x++) {
        const int64_t from = x * channels, to = x * (channels - 2);
        const uint32_t red = load_sample(in, from, type), green = load_sample(in, from + 1, type),
                       blue = load_sample(in, from + 2, type);
        store_sample(out, to, type,
                     type == SAMPLE_U8 ? luma_of_bytes(red, green, blue) : luma(red, green, blue));
        if (has_alpha(channels))
            store_sample(out, to + 1, type, load_sample(in, from + 3, type));
    }
}

/* Takes samples in little-endian pairs, which saves most of the shuffling. */
SPECIALISED void gray_rgba8_row(const uint8_t *restrict in, uint8_t *restrict out, int64_t width) {
    for (int64_t x = 0; x < width; x++) {
        uint16_t red_green, blue_alpha;
        memcpy(&red_green, in + 4 * x, sizeof red_green);
        memcpy(&blue_alpha, in + 4 * x + 2, sizeof blue_alpha);
        const uint16_t gray_alpha =
            (uint16_t)(blue_alpha / 256 * 256 |
                       luma_of_bytes(red_green % 256, red_green / 256, blue_alpha % 256));
        memcpy(out + 2 * x, &gray_alpha, sizeof gray_alpha);
    }
}

VECTORISED static void gray_run(const struct op *op, const void *context, uint8_t *restrict to,
                                const uint8_t *restrict from, int64_t count) {
    const bool alpha = has_alpha(op->in.layout.channels);
    if (op->in.layout.type == SAMPLE_U8)
        alpha ? gray_rgba8_row(from, to, count) : gray_row(from, to, count, 3, SAMPLE_U8);
    else
        alpha ? gray_row(from, to, count, 4, SAMPLE_U16) : gray_row(from, to, count, 3, SAMPLE_U16);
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
    return plan_add(plan, &gray_op, out, error);
}

static bool plan_step(const struct step *step, struct plan *plan, cuimg_error *error) {
    return plan_gray(plan, error);
}

const struct step_kind gray_step = {
    .name = "gray",
    .summary = "colour to gray",
    .definition = "Each pixel becomes (19595 R + 38470 G + 7471 B + 32768) >> 16, which is what "
                  "Pillow's convert(\"L\") gives. Alpha is kept, and gray stays as it is.",
    .examples = {"gray"},
    .plan = plan_step,
};
