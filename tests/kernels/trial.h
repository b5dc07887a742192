/* A chain, an input, and the CPU's result, which the GPU must repeat by every route. */
#pragma once

#include "plan/planner.h"
#include "tests/kernels/fixture.h"
#include "tests/kernels/pixels.h"

struct trial {
    const struct chain *chain;
    enum pattern pattern;
    struct image in, expected;
    struct plan plan; /* for the GPU */
    const char *route;
};

/* False if the chain refuses the shape, as it then must on both back ends. */
bool trial_begin(struct trial *trial, const struct chain *chain, struct shape in,
                 enum pattern pattern, struct pool *pool);
void trial_end(struct trial *trial);

/* These fail the test with a message that describes the trial. */
void trial_require(const struct trial *trial, bool condition, const char *problem);
void trial_compare(const struct trial *trial, const struct view *result);

/* The ways through the GPU. Each runs the trial and compares. */
typedef void route(struct trial *trial);

route run_whole;     /* from host to host, in one band, with each buffer of its exact size */
route run_in_bands;  /* the same under a budget of a few rows */
route run_aligned;   /* on the caller's device memory, with canaries after each row */
route run_unaligned; /* the same, where rows start at any sample */
route run_far_apart; /* the same, with rows that span more than 32 bits can count */
