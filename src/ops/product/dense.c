/* The CPU makes a block of the result at a time. For each slice of the depth it packs both
 * operands, so that the innermost loop reads them in order from the nearest caches. */
#include "ops/product/dense.h"

#include <string.h>

#include "kernels/ops/product/dense.h"
#include "ops/point/depth.h"
#include "ops/product/product_rows.h"

enum {
    /* A tile's sums fill three quarters of the vector registers: AVX-512's, or a narrower set. */
    TILE_COLUMNS = 32,
    TALL_TILE_ROWS = 12,
    SHORT_TILE_ROWS = 3,
    BLOCK_ROWS = 16 * TALL_TILE_ROWS,
    PANELS = 8,
    BLOCK_COLUMNS = PANELS * TILE_COLUMNS,
    SLICE = 128,
};

struct scratch {
    float a[BLOCK_ROWS][SLICE];
    float b[PANELS][SLICE][TILE_COLUMNS];
    float sums[PANELS][BLOCK_ROWS][TILE_COLUMNS];
};

/* A block of the result, and a slice of the depth. */
struct block {
    int64_t row, column, k;
    int rows, columns, depth;
};

static int panel_columns(const struct block *block, int panel) {
    return (int)min64(TILE_COLUMNS, block->columns - panel * TILE_COLUMNS);
}

/* Each branch is a loop of its own, so that the contiguous one is vectorised. */
SPECIALISED void copy_floats(float *restrict to, const float *restrict from, ptrdiff_t stride,
                             int count) {
    if (stride == 1)
        for (int i = 0; i < count; i++)
            to[i] = from[i];
    else
        for (int i = 0; i < count; i++)
            to[i] = from[i * stride];
}

SPECIALISED void pack(const struct dense_product *product, const struct block *block,
                      struct scratch *restrict scratch) {
    const ptrdiff_t stride = product->a.interleave;
    const int whole_panels = block->columns / TILE_COLUMNS, rest = block->columns % TILE_COLUMNS;
    for (int i = 0; i < block->rows; i++)
        copy_floats(scratch->a[i], operand_row(product->a, block->row + i) + block->k * stride,
                    stride, block->depth);
    if (rest)
        memset(scratch->b[whole_panels], 0, (size_t)block->depth * sizeof **scratch->b);
    for (int k = 0; k < block->depth; k++) {
        const float *from = operand_row(product->b, block->k + k) + block->column;
        for (int panel = 0; panel < whole_panels; panel++, from += TILE_COLUMNS)
            copy_floats(scratch->b[panel][k], from, 1, TILE_COLUMNS);
        if (rest)
            copy_floats(scratch->b[whole_panels][k], from, 1, rest);
    }
}

SPECIALISED void add_tile(float (*restrict sums)[TILE_COLUMNS], float (*restrict a)[SLICE],
                          float (*restrict b)[TILE_COLUMNS], int depth, int rows) {
    float tile[TALL_TILE_ROWS][TILE_COLUMNS];
#pragma GCC unroll 12
    for (int i = 0; i < rows; i++)
        for (int j = 0; j < TILE_COLUMNS; j++)
            tile[i][j] = sums[i][j];
    for (int k = 0; k < depth; k++) {
#pragma GCC unroll 12
        for (int i = 0; i < rows; i++)
            for (int j = 0; j < TILE_COLUMNS; j++)
                tile[i][j] = fmaf(a[i][k], b[k][j], tile[i][j]);
    }
#pragma GCC unroll 12
    for (int i = 0; i < rows; i++)
        for (int j = 0; j < TILE_COLUMNS; j++)
            sums[i][j] = tile[i][j];
}

static bool has_wide_registers(void) {
#ifdef __x86_64__
    return __builtin_cpu_supports("avx512f");
#else
    return false;
#endif
}

VECTORISED_FMA REGISTER_TILED static void
add_slice(const struct dense_product *product, const struct block *block, struct scratch *scratch) {
    const int tall_rows = has_wide_registers() ? block->rows / TALL_TILE_ROWS * TALL_TILE_ROWS : 0;
    pack(product, block, scratch);
    for (int panel = 0; panel * TILE_COLUMNS < block->columns; panel++) {
        for (int i = 0; i < tall_rows; i += TALL_TILE_ROWS)
            add_tile(scratch->sums[panel] + i, scratch->a + i, scratch->b[panel], block->depth,
                     TALL_TILE_ROWS);
        for (int i = tall_rows; i < block->rows; i += SHORT_TILE_ROWS)
            add_tile(scratch->sums[panel] + i, scratch->a + i, scratch->b[panel], block->depth,
                     SHORT_TILE_ROWS);
    }
}

VECTORISED static void store_block(struct operand c, const struct block *block,
                                   const struct scratch *restrict scratch) {
    const ptrdiff_t stride = c.interleave;
    for (int i = 0; i < block->rows; i++) {
        float *to = operand_row(c, block->row + i) + block->column * stride;
        for (int panel = 0; panel * TILE_COLUMNS < block->columns; panel++)
            for (int j = 0; j < panel_columns(block, panel); j++)
                to[(panel * TILE_COLUMNS + j) * stride] = sum_to_float(scratch->sums[panel][i][j]);
    }
}

static void make_block(const struct dense_product *product, struct block block,
                       struct scratch *scratch) {
    const size_t padded_rows = (size_t)round_up(block.rows, SHORT_TILE_ROWS);
    memset(scratch->a + block.rows, 0, (padded_rows - (size_t)block.rows) * sizeof *scratch->a);
    for (int panel = 0; panel * TILE_COLUMNS < block.columns; panel++)
        memset(scratch->sums[panel], 0, padded_rows * sizeof **scratch->sums);
    for (block.k = 0; block.k < product->depth; block.k += SLICE) {
        block.depth = (int)min64(SLICE, product->depth - block.k);
        add_slice(product, &block, scratch);
    }
    store_block(product->c, &block, scratch);
}

static void dense_cpu(const struct op *op, const struct task *task, void *scratch) {
    const enum dense_side *side = op->params;
    const struct dense_product product = dense_product_of(task, *side, op->in.layout.channels);
    struct block block = {0};
    for (block.row = 0; block.row < product.rows; block.row += BLOCK_ROWS) {
        block.rows = (int)min64(BLOCK_ROWS, product.rows - block.row);
        for (block.column = 0; block.column < product.columns; block.column += BLOCK_COLUMNS) {
            block.columns = (int)min64(BLOCK_COLUMNS, product.columns - block.column);
            make_block(&product, block, scratch);
        }
    }
}

static double dense_cost(const struct op *op) {
    const bool left = *(const enum dense_side *)op->params == DENSE_LEFT;
    return TAP_NS / 2 * (double)(left ? op->in.height : op->in.width);
}

static const struct op_kind dense_ops[] = {
    [DENSE_LEFT] = {.name = "left product",
                    .sums = true,
                    .input_rows = all_input_rows,
                    .cpu = dense_cpu,
                    .gpu = ON_GPU(launch_dense),
                    .cost = dense_cost},
    [DENSE_RIGHT] = {.name = "right product",
                     .sums = true,
                     .cpu = dense_cpu,
                     .gpu = ON_GPU(launch_dense),
                     .cost = dense_cost},
};

static bool plan_side(struct plan *plan, enum dense_side side, const struct dense_matrix *matrix,
                      cuimg_error *error) {
    if (!matrix)
        return true;
    struct shape out = plan->out;
    if (side == DENSE_LEFT)
        out.height = matrix->rows;
    else
        out.width = matrix->columns;
    const int64_t pitch = dense_pitch(matrix->columns);
    struct op *op = plan_add(plan, &dense_ops[side], out, error);
    if (!op || !op_copy_params(op, &side, sizeof side, error) ||
        !op_add_tables(op, (size_t)(matrix->rows * pitch) * sizeof(float), error))
        return false;
    for (int64_t row = 0; row < matrix->rows; row++)
        memcpy((float *)op->tables + row * pitch, matrix->values + row * matrix->columns,
               (size_t)matrix->columns * sizeof(float));
    op->scratch_size = sizeof(struct scratch);
    op->efficient_rows = BLOCK_ROWS;
    op->columns_together = side == DENSE_LEFT ? TILE_COLUMNS : 0;
    return true;
}

static bool left_first_is_cheaper(const struct dense_matrix *left,
                                  const struct dense_matrix *right) {
    return left->rows * right->rows * (left->columns + right->columns) <
           left->columns * right->columns * (left->rows + right->rows);
}

bool plan_dense_product(struct plan *plan, const struct dense_matrix *left,
                        const struct dense_matrix *right, cuimg_error *error) {
    if (!plan_depth(plan, SAMPLE_F32, error))
        return false;
    if (left && right && left_first_is_cheaper(left, right))
        return plan_side(plan, DENSE_LEFT, left, error) &&
               plan_side(plan, DENSE_RIGHT, right, error);
    return plan_side(plan, DENSE_RIGHT, right, error) && plan_side(plan, DENSE_LEFT, left, error);
}
