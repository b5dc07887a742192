/* The fingerprint by which the record knows what an output was made from. */
#pragma once

#include "run/batch/paths.h"
#include "run/record/verdict.h"

struct batch_fingerprint {
    struct lazy_fingerprint lazy;
    const struct batch *batch;
    const uint64_t *stamps;
    int64_t input;
};

/* For the results of `input`, or the archive that they are the first of. `stamps` has each input's,
 * with NO_STAMP for what is not a regular file. */
struct batch_fingerprint fingerprint_of_input(const struct batch *batch, const uint64_t *stamps,
                                              int64_t input);
