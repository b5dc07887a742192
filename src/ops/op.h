/* An operation: the unit that a back end runs. A step becomes any number of them. */
#pragma once

#include <stddef.h>

#include "kernels/common/launch.h"

struct op;

/* A look at the whole input before the first row is made, such as a histogram. */
struct survey {
    /* Adds task->in to task->state, which starts as zeros. */
    void (*add_band)(const struct op *op, const struct task *task);
    /* Adds one thread's state to another's. The order of these calls must not matter. */
    void (*merge)(const struct op *op, void *state, const void *other);
    /* Optional: turns the total into what the operation needs. */
    void (*conclude)(const struct op *op, void *state);
    /* Instead of those three, for a large state: writes one of op->survey_parts pieces of it, from
     * the whole of task->in. */
    void (*make_part)(const struct op *op, const struct task *task, int64_t part, void *scratch);
    /* Set for a survey that reads the input several times. Every thread begins a round with a copy
     * of what the one before concluded. */
    int further_rounds;
    /* All of that on the GPU, from a state of zeros. */
    launcher *gpu;
};

struct op_kind {
    const char *name;
    /* The input rows that some output rows depend on. Neither end may fall as `out` moves down.
     * NULL means the same rows. */
    struct row_range (*input_rows)(const struct op *op, struct row_range out);
    /* Writes task->out. `scratch` is op->scratch_size bytes of this thread's own. */
    void (*cpu)(const struct op *op, const struct task *task, void *scratch);
    launcher *gpu;
    const struct survey *survey; /* needs input_rows = all_input_rows */
    /* Optional: the nanoseconds of arithmetic for each output sample on one core, roughly. */
    double (*cost)(const struct op *op);
    bool sums; /* several pixels, which can overflow if they are floats */
};

struct op {
    const struct op_kind *kind;
    const char *step; /* the name of the step that it belongs to */
    struct shape in, out;
    /* Images whose params are the same bytes can share a launch, so what depends on an image's
     * size belongs in its tables. Those are copied to the device, and hold no pointers. */
    void *params, *tables;
    size_t params_size, tables_size;
    bool borrows_tables;
    size_t scratch_size, state_size;
    int64_t survey_parts;
    int64_t radius;         /* for rows_within_radius */
    int64_t efficient_rows; /* set where a band of fewer output rows would waste work */
    int64_t rows_together;  /* set where a thread's share is to be a multiple of this many */
    /* Set where an output column needs only the same input column: threads may then share a band
     * by columns, in multiples of this many. */
    int64_t columns_together;
};

/* The usual values of input_rows. */
struct row_range all_input_rows(const struct op *op, struct row_range out);
struct row_range rows_within_radius(const struct op *op, struct row_range out);

/* What one tap of a separable filter costs. */
#define TAP_NS 0.08

/* The input rows that a row in the middle of the output depends on. */
double op_row_taps(const struct op *op);

/* The usual value of cost: TAP_NS for each of those. */
double cost_by_rows(const struct op *op);

struct row_range op_input_rows(const struct op *op, struct row_range out);

#ifdef CUIMG_CUDA
#define ON_GPU(launcher) (launcher)
#else
#define ON_GPU(launcher) NULL
#endif
