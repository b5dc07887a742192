/* Checks a chain's kernels against the CPU on random pixels, then times them beside their peers. */
#pragma once

#include "ops/plan.h"

/* No image, input or output, and no batch may be larger. */
#define MAX_TRIAL_BYTES (INT64_C(1) << 30)

struct trial {
    const char *steps;
    const char *name; /* which its peers have as their steps */
    struct shape shape;
    int images;
};

struct figures {
    double seconds;
    int64_t bytes_moved; /* the input and the output, once each */
    const char *peer;    /* the fastest, or NULL */
    double peer_seconds;
};

/* Floats lie between 0.5 and 2. */
void fill_with_noise(uint32_t *words, int64_t count, bool as_floats, uint64_t seed);

/* Returns the bytes a second, read and written, of a copy within the device. */
double trials_start(void);

/* False if the steps do not take the layout, leave it as it is, or make too much of it. */
bool run_trial(const struct trial *trial, struct figures *figures);
