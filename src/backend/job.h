/* A file on its way through a back end, and the interface that both back ends offer for it. */
#pragma once

#include "core/timing.h"
#include "formats/format.h"
#include "plan/chain.h"

/* What is done to every file of a run. */
struct recipe {
    const struct chain *chain;
    struct read_options read;   /* but for keep_indices, which follows from the chain */
    struct write_options write; /* but for bilevel, likewise */
    bool no_orient;
    uint64_t seed;
};

enum job_state {
    JOB_DONE,     /* the whole file has gone to the sink */
    JOB_FAILED,   /* see error; what the sink has taken is to be discarded */
    JOB_QUEUED,   /* collect() will hand the job back in another state */
    JOB_BUSY,     /* not taken, for want of room: collect first, or use another executor */
    JOB_RESUBMIT, /* the sink is untouched; submit the same job again, with its input */
};

struct conversion;

struct job {
    struct bytes input;          /* needed only during submit() */
    const struct format *format; /* of the output; NULL for the input's */
    struct sink *sink;           /* written during the call that ends the job */
    struct pool *pool;           /* threads that the job may use besides the caller's */
    /* Optional: the CPU's executor asks, once it knows the plan. False makes the job JOB_BUSY. */
    bool (*admit)(struct job *job, const struct conversion *conversion);

    enum job_state state;
    cuimg_error error;
    cuimg_warnings warnings;
    uint64_t draw;
    bool decode_on_host; /* starts false; the executor's own note on a job to be resubmitted */
};

/* Any number of threads may call submit and collect at once, and the host's share of the work is
 * done on them. A job that fails with CUIMG_ERROR_DEVICE_MEMORY would succeed on the CPU; after
 * CUIMG_ERROR_DEVICE every job fails that way, queued or new. */
struct executor {
    /* Returns the job's state. A queued job may at once be collected by another thread. */
    enum job_state (*submit)(struct executor *executor, struct job *job);
    /* Ends a queued job, if one is ready. With `wait` it starts what is queued without waiting
     * for more, and returns NULL only when no job is left for it. */
    struct job *(*collect)(struct executor *executor, bool wait);
    /* After every job has been collected. */
    void (*destroy)(struct executor *executor);
    uint64_t device_memory; /* that it may use; 0 for the CPU's */
};

/* Ends each job within submit(). The recipe and the timing must outlive the executor. */
struct executor *cpu_executor_create(const struct recipe *recipe, struct timing *timing,
                                     cuimg_error *error);
