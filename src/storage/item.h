/* What the runner knows of where images come from and go. */
#pragma once

#include <stdatomic.h>
#include <string.h>

#include "backend/job.h"
#include "cuimg/runner.h"

struct item;

/* An item may be opened and discarded several times, but ends once. Failures go to job.error. */
struct item_kind {
    /* `buffer` is the calling thread's, to read a file into. The caller closes the input. */
    bool (*open)(struct item *item, struct input *input, struct buffer *buffer);
    /* Optional: a last look at the input, once the job is open. */
    bool (*job_opened)(struct item *item, const struct input *input);
    /* Makes good what the destination has taken. The job is still open. */
    bool (*commit)(struct item *item);
    /* Drops that instead. */
    void (*discard)(struct item *item);
    /* Passes on the result, in which only the paths and `user` are left to fill, and frees it. */
    void (*end)(struct item *item, cuimg_result *result);
};

struct item {
    struct job
        job; /* first, so that a collected job leads back here; set its destination and key */
    const struct item_kind *kind;

    /* The scheduler's, which start as zeros. */
    struct item *next;
    bool cpu_only, needs_all_memory;
};

/* Whether the same bytes would fail in the same way anywhere. */
static inline bool is_fault_of_content(cuimg_status status) {
    return status == CUIMG_ERROR_CORRUPT || status == CUIMG_ERROR_UNSUPPORTED ||
           status == CUIMG_ERROR_LIMIT || status == CUIMG_ERROR_USAGE;
}

static inline void export_transform(struct transform transform, cuimg_result *result) {
    result->has_transform = transform.is_affine;
    memcpy(result->transform, transform.m, sizeof result->transform);
}

/* Any number of threads call at once. */
struct source {
    /* NULL when there is none, for now. */
    struct item *(*next)(struct source *source);
    /* Optional: waits until there may be more, or returns false when the run should end. */
    bool (*await)(struct source *source);
    /* Optional, for a thread with time to spare: has storage start on one more of those to come. */
    void (*prefetch)(struct source *source);
    atomic_int_fast64_t left; /* the items in sight that next() has not given yet */
};
