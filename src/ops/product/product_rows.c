#include "ops/product/product_rows.h"

#include "kernels/common/samples.h"

VECTORISED static void load_floats(float *restrict to, const uint8_t *restrict row, int64_t first,
                                   int count, enum sample_type type) {
    if (type == SAMPLE_F32)
        memcpy(to, (const float *)row + first, (size_t)count * sizeof *to);
    else
        for (int i = 0; i < count; i++)
            to[i] = (float)(int32_t)load_sample(row, first + i, type);
}

VECTORISED_FMA REGISTER_TILED static void sum_runs(float *restrict sums, const float *const *taps,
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

/* After the division by alpha. As finished_sum. */
SPECIALISED void sharpen_sums(const struct product_form *form, const uint8_t *restrict in,
                              float *restrict sums, int count, enum sample_type type) {
    const int channels = form->out.channels;
    const struct product_form own = *form;
    if (!has_alpha(channels)) {
        for (int i = 0; i < count; i++)
            sums[i] = sharpened(sample_as_float(in, i, type), sums[i], own.sharpening);
        return;
    }
    for (int first = 0; first < count; first += SUM_RUN) {
        const int run = (int)min64(SUM_RUN, count - first);
        float alpha_sums[SUM_RUN], *part = sums + first;
        for (int i = 0; i < run; i += 2)
            alpha_sums[i] = alpha_sums[i + 1] = part[i | (channels - 1)];
        for (int i = 0; i < run; i++) {
            const float x = sample_as_float(in, first + i, type);
            const float colour = sharpened(x, part[i], sharpening_for(&own, alpha_sums[i]));
            part[i] = (~i & (channels - 1)) ? colour : x;
        }
    }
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

VECTORISED_FMA static void finish_sums(const struct product_form *form, uint8_t *out,
                                       const uint8_t *own, enum sample_type own_type, float *sums,
                                       int pixels) {
    const int channels = form->out.channels, count = pixels * channels;
    if ((form->alpha & ALPHA_DIVIDES) && channels == 2)
        divide_by_alpha(sums, pixels, 2);
    else if (form->alpha & ALPHA_DIVIDES)
        divide_by_alpha(sums, pixels, 4);
    if (form->sharpening != 0 && own_type == SAMPLE_U8)
        sharpen_sums(form, own, sums, count, SAMPLE_U8);
    else if (form->sharpening != 0 && own_type == SAMPLE_U16)
        sharpen_sums(form, own, sums, count, SAMPLE_U16);
    else if (form->sharpening != 0)
        sharpen_sums(form, own, sums, count, SAMPLE_F32);
    narrow(out, sums, count, form->out);
}

void load_samples(float *to, const uint8_t *row, int64_t first, int count, enum sample_type type) {
    load_floats(to, row, first, count, type);
}

void sum_taps(float *sums, const float *const *taps, const float *weights, int tap_count,
              int count) {
    sum_runs(sums, taps, weights, tap_count, count);
}

void store_sums(const struct product_form *form, const struct task *task, int64_t x, int64_t y,
                float *sums, int pixels) {
    const int64_t offset = x * pixel_bytes(form->out);
    finish_sums(form, view_row(&task->out, y) + offset,
                form->sharpening != 0 ? view_row(&task->in, y) + offset : NULL, form->out.type,
                sums, pixels);
}

void store_sums_over(const struct product_form *form, uint8_t *out, const uint8_t *own,
                     enum sample_type own_type, float *sums, int pixels) {
    finish_sums(form, out, own, own_type, sums, pixels);
}
