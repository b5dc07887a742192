#include "ops/product/product_rows.h"

#include "kernels/common/samples.h"

VECTORISED void load_samples(float *restrict to, const uint8_t *restrict row, int64_t first,
                             int count, enum sample_type type) {
    if (type == SAMPLE_F32)
        memcpy(to, (const float *)row + first, (size_t)count * sizeof *to);
    else
        for (int i = 0; i < count; i++)
            to[i] = (float)(int32_t)load_sample(row, first + i, type);
}

VECTORISED_FMA REGISTER_TILED void sum_taps(float *restrict sums, const float *const *taps,
                                            const float *weights, int tap_count, int count) {
    for (int start = 0; start < count; start += SUM_RUN) {
        float run[SUM_RUN]; /* stays in registers */
        for (int i = 0; i < SUM_RUN; i++)
            run[i] = -0.0F; /* which changes no product, not even a zero */
        int t = 0;
        do {
            const float *tap = taps[t] + start;
            for (int i = 0; i < SUM_RUN; i++)
                run[i] = fmaf(weights[t], tap[i], run[i]);
        } while (++t < tap_count);
        for (int i = 0; i < SUM_RUN; i++)
            sums[start + i] = run[i];
    }
}

/* Takes the reciprocals in a loop of their own, where they are vectorised. */
SPECIALISED void divide_by_alpha(float *sums, int pixels, int channels) {
    float factors[SUM_RUN];
    for (; pixels > 0; pixels -= SUM_RUN, sums += (ptrdiff_t)SUM_RUN * channels) {
        const ptrdiff_t count = min64(pixels, SUM_RUN);
        for (ptrdiff_t x = 0; x < count; x++)
            factors[x] = alpha_reciprocal(sums[(x + 1) * channels - 1]);
        for (ptrdiff_t x = 0; x < count; x++)
            scale_colour(sums + x * channels, channels, factors[x]);
    }
}

SPECIALISED void sharpen_sums(const struct product_form *form, const uint8_t *restrict in,
                              float *restrict sums, int count) {
    const struct layout layout = form->out;
    const float amount = form->sharpening;
    for (int i = 0; i < count; i++)
        sums[i] = sharpened((float)(int32_t)load_sample(in, i, layout.type), sums[i], amount);
    if (has_alpha(layout.channels))
        for (int i = layout.channels - 1; i < count; i += layout.channels)
            sums[i] = (float)(int32_t)load_sample(in, i, layout.type);
}

SPECIALISED void narrow(void *restrict out, const float *restrict sums, int count,
                        struct layout layout) {
    const float white = (float)layout.white;
    if (layout.type == SAMPLE_U8)
        for (int i = 0; i < count; i++)
            ((uint8_t *)out)[i] = (uint8_t)round_to_sample(sums[i], white);
    else if (layout.type == SAMPLE_U16)
        for (int i = 0; i < count; i++)
            ((uint16_t *)out)[i] = (uint16_t)round_to_sample(sums[i], white);
    else
        for (int i = 0; i < count; i++)
            ((float *)out)[i] = sum_to_float(sums[i]);
}

VECTORISED void store_sums(const struct product_form *form, const struct task *task, int64_t x,
                           int64_t y, float *sums, int pixels) {
    const int channels = form->out.channels, count = pixels * channels;
    const int64_t offset = x * pixel_bytes(form->out);
    if (form->sharpening != 0)
        sharpen_sums(form, view_row(&task->in, y) + offset, sums, count);
    else if ((form->alpha & ALPHA_DIVIDES) && channels == 2)
        divide_by_alpha(sums, pixels, 2);
    else if (form->alpha & ALPHA_DIVIDES)
        divide_by_alpha(sums, pixels, 4);
    narrow(view_row(&task->out, y) + offset, sums, count, form->out);
}
