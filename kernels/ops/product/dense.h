/* The dense product of float samples with one matrix, which is the operation's tables. Every
 * result is one chain of fmaf in ascending k, so any tiling gives the same bits. */
#pragma once

#include "kernels/common/launch.h"
#include "kernels/common/task.h"
#include "kernels/ops/product/product_form.h"

enum dense_side { DENSE_LEFT, DENSE_RIGHT };

/* In floats. Each row of the matrix starts on 16 bytes. */
SHARED_FN int64_t dense_pitch(int64_t columns) {
    return round_up(columns, 4);
}

/* A matrix in memory. Each line holds `interleave` of its rows, as an image holds channels. */
struct operand {
    uint8_t *data;
    int64_t pitch;
    int interleave;
};

/* Successive elements lie operand.interleave floats apart. */
SHARED_FN float *operand_row(struct operand operand, int64_t row) {
    /* Spelt out, because a division by a variable is a long subroutine on the GPU. */
    const int64_t line = operand.interleave == 3 ? row / 3 : row >> (operand.interleave / 2);
    return (float *)(operand.data + line * operand.pitch) + (row - line * operand.interleave);
}

/* c[rows x columns] = a[rows x depth] b[depth x columns], where b is never interleaved. */
struct dense_product {
    struct operand a, b, c;
    int64_t rows, columns;
    int depth;
};

SHARED_FN struct dense_product dense_product_of(const struct task *task, enum dense_side side,
                                                int channels) {
    const struct view *in = &task->in, *out = &task->out;
    uint8_t *matrix = (uint8_t *)task->tables;
    if (side == DENSE_LEFT) {
        const int64_t pitch = dense_pitch(in->height) * (int64_t)sizeof(float);
        const struct dense_product left = {{matrix + out->rows.first * pitch, pitch, 1},
                                           {in->data, in->pitch, 1},
                                           {out->data, out->pitch, 1},
                                           row_count(out->rows),
                                           out->width * channels,
                                           (int)in->height};
        return left;
    }
    const struct dense_product right = {
        {view_row(in, out->rows.first), in->pitch, channels},
        {matrix, dense_pitch(out->width) * (int64_t)sizeof(float), 1},
        {out->data, out->pitch, channels},
        row_count(out->rows) * channels,
        out->width,
        (int)in->width};
    return right;
}

/* The params are an enum dense_side. */
C_LINKAGE launcher launch_dense;
