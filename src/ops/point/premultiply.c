#include "ops/point/premultiply.h"

#include <string.h>

#include "core/vectorise.h"
#include "kernels/ops/point/premultiply.h"
#include "ops/point/pixel_map.h"

/* As one little-endian word, since shifts vectorise better than shuffles do. */
SPECIALISED uint32_t load_pixel(const uint8_t *from, int channels) {
    uint16_t pair;
    uint32_t word;
    if (channels == 2) {
        memcpy(&pair, from, sizeof pair);
        return pair;
    }
    memcpy(&word, from, sizeof word);
    return word;
}

SPECIALISED void store_pixel(uint8_t *to, int channels, uint32_t word) {
    const uint16_t pair = (uint16_t)word;
    if (channels == 2)
        memcpy(to, &pair, sizeof pair);
    else
        memcpy(to, &word, sizeof word);
}

SPECIALISED void convert_row(const uint8_t *restrict in, uint8_t *restrict out, int64_t width,
                             int channels, bool undo) {
    for (int64_t at = 0; at < width * channels; at += channels) {
        const uint32_t pixel = load_pixel(in + at, channels);
        const uint32_t alpha = pixel >> 8 * (channels - 1);
        uint32_t result = alpha << 8 * (channels - 1);
#pragma GCC unroll MAX_CHANNELS
        for (int c = 0; c < channels - 1; c++) {
            const uint32_t colour = pixel >> 8 * c & UINT8_MAX;
            result |= (uint32_t)(undo ? unpremultiplied((int32_t)colour, (int32_t)alpha)
                                      : premultiplied(colour, alpha))
                      << 8 * c;
        }
        store_pixel(out + at, channels, result);
    }
}

SPECIALISED void convert_band(const struct op *op, const struct task *task, bool undo) {
    for (int64_t y = task->out.rows.first; y < task->out.rows.end; y++) {
        if (op->in.layout.channels == 2)
            convert_row(view_row(&task->in, y), view_row(&task->out, y), op->in.width, 2, undo);
        else
            convert_row(view_row(&task->in, y), view_row(&task->out, y), op->in.width, 4, undo);
    }
}

VECTORISED static void premultiply(const struct op *op, const struct task *task, void *scratch) {
    convert_band(op, task, false);
}

VECTORISED static void unpremultiply(const struct op *op, const struct task *task, void *scratch) {
    convert_band(op, task, true);
}

static const struct op_kind premultiply_op = {
    .name = "premultiply", .cpu = premultiply, .gpu = ON_GPU(launch_premultiply)};
static const struct op_kind unpremultiply_op = {
    .name = "unpremultiply", .cpu = unpremultiply, .gpu = ON_GPU(launch_unpremultiply)};

static bool plan_conversion(struct plan *plan, const struct op_kind *kind, enum pixel_map map,
                            cuimg_error *error) {
    const struct layout layout = plan->out.layout;
    if (!has_alpha(layout.channels))
        return true;
    return layout.type == SAMPLE_F32 ? plan_pixel_map(plan, map, layout.channels, NULL, error)
                                     : plan_add(plan, kind, plan->out, error) != NULL;
}

bool plan_premultiply(struct plan *plan, cuimg_error *error) {
    return plan_conversion(plan, &premultiply_op, MAP_premultiply, error);
}

bool plan_unpremultiply(struct plan *plan, cuimg_error *error) {
    return plan_conversion(plan, &unpremultiply_op, MAP_unpremultiply, error);
}
