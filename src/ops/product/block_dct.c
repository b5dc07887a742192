#include "ops/product/block_dct.h"

#include <string.h>

#include "core/vectorise.h"
#include "kernels/ops/product/block_dct.h"
#include "ops/product/product_rows.h"

enum { STRIP_SAMPLES = 9 * SUM_RUN }; /* whole blocks of any layout */

struct scratch {
    float rows[BLOCK_SIDE][STRIP_SAMPLES];
    float columns[STRIP_SAMPLES]; /* one row of their product with the left matrix */
    float sums[STRIP_SAMPLES];
};

VECTORISED_FMA static void apply_to_rows(float *restrict sums, const float *restrict columns,
                                         int blocks, int channels,
                                         const struct block_matrix *restrict matrix) {
    for (ptrdiff_t block = 0; block < blocks; block++) {
        for (int c = 0; c < channels; c++) {
            const ptrdiff_t first = block * BLOCK_SIDE * channels + c;
#pragma GCC unroll 1
            for (ptrdiff_t out = 0; out < BLOCK_SIDE; out++) {
                float sum = 0;
                for (ptrdiff_t in = 0; in < BLOCK_SIDE; in++)
                    sum = fmaf(matrix->weights[in][out], columns[first + in * channels], sum);
                sums[first + out * channels] = sum;
            }
        }
    }
}

static void apply_left(struct scratch *scratch, int count, const struct block_matrix *matrix,
                       int out) {
    const float *taps[BLOCK_SIDE];
    float weights[BLOCK_SIDE];
    for (int in = 0; in < BLOCK_SIDE; in++) {
        taps[in] = scratch->rows[in];
        weights[in] = matrix->weights[in][out];
    }
    sum_taps(scratch->columns, taps, weights, BLOCK_SIDE, count);
}

/* The blocks of `pixels` columns from x on, in the rows from `top` on. */
static void make_strip(const struct op *op, const struct task *task, int64_t x, int64_t top,
                       int pixels, struct scratch *scratch) {
    const struct block_matrices *whole = op->params, *partial = task->tables;
    const struct product_form form = {.out = op->out.layout};
    const int channels = form.out.channels, count = pixels * channels;
    const int padded = (int)round_up(round_up(pixels, BLOCK_SIDE) * channels, SUM_RUN);
    const int rows = (int)min64(BLOCK_SIDE, op->in.height - top), blocks = pixels / BLOCK_SIDE;
    const ptrdiff_t last = (ptrdiff_t)blocks * BLOCK_SIDE * channels;
    for (int i = 0; i < BLOCK_SIDE; i++) {
        const int loaded = i < rows ? count : 0;
        if (loaded)
            load_samples(scratch->rows[i], view_row(&task->in, top + i), x * channels, count,
                         op->in.layout.type);
        memset(scratch->rows[i] + loaded, 0, (size_t)(padded - loaded) * sizeof(float));
    }
    const int64_t end = min64(top + rows, task->out.rows.end);
    for (int64_t y = max64(top, task->out.rows.first); y < end; y++) {
        apply_left(scratch, padded, rows < BLOCK_SIDE ? &partial->left : &whole->left,
                   (int)(y - top));
        apply_to_rows(scratch->sums, scratch->columns, blocks, channels, &whole->right);
        if (last < count)
            apply_to_rows(scratch->sums + last, scratch->columns + last, 1, channels,
                          &partial->right);
        store_sums(&form, task, x, y, scratch->sums, pixels);
    }
}

static struct row_range whole_blocks(const struct op *op, struct row_range out) {
    return make_rows(out.first / BLOCK_SIDE * BLOCK_SIDE,
                     min64(round_up(out.end, BLOCK_SIDE), op->in.height));
}

static void block_dct_cpu(const struct op *op, const struct task *task, void *scratch) {
    const struct row_range rows = whole_blocks(op, task->out.rows);
    const int most_pixels = STRIP_SAMPLES / op->in.layout.channels;
    for (int64_t top = rows.first; top < rows.end; top += BLOCK_SIDE)
        for (int64_t x = 0; x < op->in.width; x += most_pixels)
            make_strip(op, task, x, top, (int)min64(most_pixels, op->in.width - x), scratch);
}

static const struct op_kind block_dct_op = {.name = "block DCT",
                                            .sums = true,
                                            .input_rows = whole_blocks,
                                            .cpu = block_dct_cpu,
                                            .gpu = ON_GPU(launch_block_dct),
                                            .cost = cost_by_rows};

bool plan_block_dct(struct plan *plan, const struct block_matrices *whole,
                    const struct block_matrices *partial, cuimg_error *error) {
    struct shape out = plan->out;
    out.layout = make_layout(out.layout.channels, SAMPLE_F32);
    struct op *op = plan_add(plan, &block_dct_op, out, error);
    if (!op || !op_copy_params(op, whole, sizeof *whole, error) ||
        !op_copy_tables(op, partial, sizeof *partial, error))
        return false;
    op->scratch_size = sizeof(struct scratch);
    return true;
}
