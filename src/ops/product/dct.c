#include "ops/product/dct.h"

#include <inttypes.h>

#include "core/memory.h"
#include "ops/product/banded.h"
#include "ops/product/block_dct.h"

static bool plan_whole(struct plan *plan, bool inverse, cuimg_error *error) {
    const int64_t width = plan->out.width, height = plan->out.height;
    if (max64(width, height) > MAX_COSINE_LENGTH)
        return fail(error, CUIMG_ERROR_LIMIT,
                    "%" PRId64 "x%" PRId64 " is over the limit of %d pixels a side for a whole "
                    "image; work in blocks, as with %s=8",
                    width, height, MAX_COSINE_LENGTH, plan->step);
    struct sparse_matrix down = {0}, across = {0};
    const bool ok = cosine_matrix(&down, height, inverse, error) &&
                    (width == height || cosine_matrix(&across, width, inverse, error)) &&
                    plan_sparse_product(plan, &down, width == height ? &down : &across, error);
    buffer_free(&down.tables);
    buffer_free(&across.tables);
    return ok;
}

/* Writes length^2 weights, output by output. They take only 4 length different values. */
static bool write_weights(double *weights, int64_t length, bool inverse, double factor,
                          cuimg_error *error) {
    double *cosines = allocate((size_t)(4 * length), sizeof *cosines, error);
    if (!cosines)
        return false;
    const double n = (double)length;
    for (int64_t i = 0; i < 4 * length; i++)
        cosines[i] = sqrt(2 / n) * cos(M_PI * (double)i / (2 * n));
    for (int64_t output = 0; output < length; output++) {
        for (int64_t input = 0; input < length; input++) {
            const int64_t frequency = inverse ? input : output, place = inverse ? output : input;
            const double cosine = cosines[(2 * place + 1) * frequency % (4 * length)];
            *weights++ = factor * (frequency == 0 ? cosine * M_SQRT1_2 : cosine);
        }
    }
    free(cosines);
    return true;
}

static bool block_diagonal(struct band_matrix *matrix, int64_t size, int64_t block, bool inverse,
                           double factor, cuimg_error *error) {
    block = min64(block, size);
    const int64_t rest = size % block;
    if (!band_matrix_create(matrix, size, block * block + rest * rest, error))
        return false;
    for (int64_t i = 0; i < size; i++) {
        const int64_t place = i % block;
        const bool whole = i < size - rest;
        matrix->bands[i] =
            (struct band){(int32_t)(i - place), (int32_t)(whole ? block : rest),
                          (uint32_t)(whole ? place * block : block * block + place * rest)};
    }
    return write_weights(matrix->weights, block, inverse, factor, error) &&
           write_weights(matrix->weights + block * block, rest, inverse, factor, error);
}

static bool plan_any_blocks(struct plan *plan, int64_t block, bool inverse, cuimg_error *error) {
    const struct shape in = plan->out;
    const struct product_form form = {.out = make_layout(in.layout.channels, SAMPLE_F32)};
    struct band_matrix left = {0}, right = {0};
    const bool ok =
        block_diagonal(&left, in.height, block, inverse, 1.0 / in.layout.white, error) &&
        block_diagonal(&right, in.width, block, inverse, 1, error) &&
        plan_banded_product(plan, &left, &right, form, error);
    band_matrix_free(&left);
    band_matrix_free(&right);
    return ok;
}

static bool small_matrix(struct block_matrix *matrix, int64_t length, bool inverse, double factor,
                         cuimg_error *error) {
    double weights[BLOCK_SIDE * BLOCK_SIDE];
    if (!write_weights(weights, length, inverse, factor, error))
        return false;
    for (int64_t output = 0; output < length; output++)
        for (int64_t input = 0; input < length; input++)
            matrix->weights[input][output] = (float)weights[output * length + input];
    return true;
}

static bool plan_small_blocks(struct plan *plan, bool inverse, cuimg_error *error) {
    const struct shape in = plan->out;
    const double factor = 1.0 / in.layout.white;
    struct block_matrices whole = {0}, partial = {0};
    return small_matrix(&whole.left, BLOCK_SIDE, inverse, factor, error) &&
           small_matrix(&whole.right, BLOCK_SIDE, inverse, 1, error) &&
           small_matrix(&partial.left, in.height % BLOCK_SIDE, inverse, factor, error) &&
           small_matrix(&partial.right, in.width % BLOCK_SIDE, inverse, 1, error) &&
           plan_block_dct(plan, &whole, &partial, error);
}

bool plan_dct(struct plan *plan, int64_t side, bool inverse, cuimg_error *error) {
    const int64_t pixels = min64(side, plan->out.width) * min64(side, plan->out.height);
    plan->transform.is_affine = false;
    if (!check_gain(plan->gain * sqrt((double)pixels), error))
        return false;
    if (side >= max64(plan->out.width, plan->out.height))
        return plan_whole(plan, inverse, error);
    return side == BLOCK_SIDE ? plan_small_blocks(plan, inverse, error)
                              : plan_any_blocks(plan, side, inverse, error);
}
