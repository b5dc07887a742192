/* A plan: the operations that a chain of steps comes to, for one shape and one back end. */
#pragma once

#include "core/image.h"
#include "core/memory.h"
#include "core/transform.h"
#include "ops/op.h"

enum backend { BACKEND_CPU, BACKEND_GPU };

struct rectangle {
    int64_t x, y, width, height;
};

struct planned_resize {
    int filter;
    int64_t width, height; /* 0 if there is none */
    struct rectangle kept;
    int first_op;
};

struct plan {
    enum backend backend; /* may choose fusions and table layouts, never a result */
    uint64_t max_pixels;
    struct shape in;
    struct shape out; /* so far, which is the next step's input */
    struct op *ops;
    int count;

    bool labels;    /* samples are class numbers, which no step may mix */
    bool no_orient; /* files are taken as they are stored */
    uint64_t draw;  /* seeds the random choices of the steps, for this item */

    struct bytes profile; /* the request's, so good only while planning */
    const char *step;     /* being planned */
    uint64_t
        random; /* the state of its random numbers, from `draw` and its place among such steps */
    /* Steps take sample values in the counts of the input file. This many of those are white;
     * it differs from out.layout.white after a PNM's range was widened for another format. */
    uint32_t counts_white;
    double gain; /* the most that users' matrices can have multiplied a float sample by */

    /* What the steps so far did to the picture, for its metadata and its encoder. */
    struct transform transform;
    double scale_x, scale_y;
    bool transposed;
    bool made_srgb;     /* from the profile, which then no longer holds */
    bool keeps_bilevel; /* an input that is black and white stays so */

    /* What the last operation is known to give. plan_add clears these. */
    bool bilevel;
    bool stretched; /* floats that the user has fitted to 0 to 1, so that counts can hold them */
    struct planned_resize last_resize; /* for a crop to fold into */
};

struct plan plan_start(struct shape in, enum backend backend, uint64_t max_pixels);
void plan_free(struct plan *plan);

/* Appends an operation from plan->out to `out`. The pointer is good until the next is added. */
struct op *plan_add(struct plan *plan, const struct op_kind *kind, struct shape out,
                    cuimg_error *error);

/* The same for a working image, which may have more pixels than a picture may. */
struct op *plan_add_inner(struct plan *plan, const struct op_kind *kind, struct shape out,
                          cuimg_error *error);

/* Records in plan->transform where a step takes each point of plan->out. */
void plan_move(struct plan *plan, struct transform transform);
void plan_shift(struct plan *plan, double x, double y);

/* The step's next random number, from 0 to just under 1. */
double plan_random(struct plan *plan);
void plan_seed_step(struct plan *plan, int place);

/* Fails if white times `gain` overflows a float, which later steps would turn into a picture that
 * looks plausible. */
bool check_gain(double gain, cuimg_error *error);

/* For fusion: if the last operation is of this kind, removes it and returns true. */
bool plan_take_back(struct plan *plan, const struct op_kind *kind);

/* Both give the operation zeroed memory to fill in, which the plan frees. */
void *op_add_params(struct op *op, size_t size, cuimg_error *error);
void *op_add_tables(struct op *op, size_t size, cuimg_error *error);

/* Both give it a copy. */
bool op_copy_params(struct op *op, const void *params, size_t size, cuimg_error *error);
bool op_copy_tables(struct op *op, const void *tables, size_t size, cuimg_error *error);

/* For tables that the chain owns, and that therefore outlive the plan. */
void op_borrow_tables(struct op *op, const void *tables, size_t size);
