/* The routines of NPP and cuBLAS that do the work of a step, or come nearest to it. */
#pragma once

#include "ops/plan.h"

/* All in device memory. The input has a margin around it, for routines that ignore borders. */
struct peer_call {
    struct view in, out;
    struct layout layout;
    uint8_t *scratch;    /* as large as the largest input */
    const struct op *op; /* the first of ours, on the host */
    const void *tables;  /* its tables on the device */
};

struct peer {
    const char *steps; /* the chain that it stands beside */
    const char *name;
    /* Queues one image's work. False if the library has no such routine for the image. */
    bool (*run)(const struct peer_call *call, int taps);
    int taps;
};

/* Ends with one that has no steps. */
extern const struct peer peers[];

void peers_start(void *stream);
