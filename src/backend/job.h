/* One file on its way from an input to a destination. All of that is the same on every back end,
 * but for the rows in the middle. */
#pragma once

#include "core/timing.h"
#include "formats/format.h"
#include "plan/cache.h"

/* What is done to every file of a run. */
struct recipe {
    const struct chain *chain;
    struct read_options read;   /* but for keep_indices and warnings, which are each job's */
    struct write_options write; /* but for bilevel, likewise */
    bool no_orient;
    bool one_page; /* read.page is taken as if it were the whole file */
    uint64_t seed;

    struct plan_cache *plans; /* of the chain */
    struct timing *timing;    /* or NULL */
};

/* One of the several files of a result. */
struct part {
    char suffix[64]; /* for the file's name, before its extension: "_p0002", "_y0_x512", or both */
    struct transform transform;
};

typedef bool part_visitor(void *context, const struct part *part, cuimg_error *error);

/* Takes a result either as a file or as pixels. */
struct destination {
    struct sink *sink;           /* NULL for pixels */
    const struct format *format; /* NULL for the input's */
    /* Says where the pixels go, or refuses their shape. May be asked more than once. */
    bool (*place)(struct destination *destination, struct shape shape, struct view *pixels,
                  cuimg_error *error);
    bool on_device; /* is where that is */
    /* Optional: these take a result that is several files, in place of `sink`, and on several
     * threads at once. A part that is not `whole` is to be dropped, without touching the error. */
    struct sink *(*open_part)(struct destination *destination, const struct part *part,
                              cuimg_error *error);
    bool (*close_part)(struct destination *destination, struct sink *sink, bool whole,
                       cuimg_error *error);
};

enum job_state {
    JOB_DONE,     /* the destination has the whole result */
    JOB_FAILED,   /* see error; what the destination has taken is to be discarded */
    JOB_QUEUED,   /* the executor will hand the job back in another state */
    JOB_BUSY,     /* not taken, for want of room: collect first, or run it elsewhere */
    JOB_DECLINED, /* by the device's decoder: open it anew, with decode_on_host */
};

struct job {
    /* Set these, and leave the rest zero. */
    const struct recipe *recipe;
    struct destination *destination;
    uint64_t key;      /* tells the item from others, for the steps' random choices */
    struct pool *pool; /* threads that the job may use besides the caller's */
    bool decode_on_host;
    void (*claim)(void *context, uint64_t bytes); /* as in read_options */
    void *claim_context;

    /* While it is open. */
    struct input *input;    /* until it is queued */
    int64_t page;           /* counted from 0 */
    struct decoder decoder; /* for one file, its metadata is already that of the result */
    struct row_source rows; /* the decoder's, which are to be read through this */
    struct plan_request request;
    struct buffer profile; /* the request's */
    const struct plan *plan;
    const struct format *format; /* NULL for pixels */
    struct write_options write;
    struct written_pages written_pages;
    struct view pixels; /* where they go */

    /* These outlast it. */
    struct edit edit;
    enum job_state state;
    bool input_failed;
    cuimg_error error;
    cuimg_warnings warnings;
};

/* Functions that fail say why in job->error. */

/* Fails on whatever the header already rules out, and then leaves nothing to close. The input must
 * outlive the decoder's rows. */
bool job_open(struct job *job, struct input *input, enum backend backend);
/* Opens a later page of an open job, which lies at `page`, for the CPU and one thread. Both write
 * the same file. */
bool job_open_beside(struct job *job, struct job *first, uint64_t page, int64_t number);
/* May be called again, or on a job that is not open. */
void job_close(struct job *job);

/* Gives an open job the plan for another back end. */
bool job_plan_for(struct job *job, enum backend backend);

/* Of an open job: whether each page gets files of its own, and whether there are parts at all. */
bool job_splits_pages(const struct job *job);
bool job_has_parts(const struct job *job);

/* Whether it is more than the one image that a GPU batch can take. */
bool job_has_more_pages(const struct job *job);

/* In place of running an open job that has parts: names them all, from the headers alone. */
bool job_list_parts(struct job *job, part_visitor *visit, void *context);

/* The host memory that its decoder and its encoder hold, where they cannot go a band at a time. */
uint64_t job_decoding_bytes(const struct job *job);
uint64_t job_encoding_bytes(const struct job *job);
/* That which its steps take on the CPU. */
uint64_t job_band_bytes(const struct job *job, const struct pool *pool);

struct gpu;

/* The rows that `plan` makes of `input`, on the back end that it was made for. */
struct row_source *planned_rows(const struct plan *plan, struct row_source *input, struct gpu *gpu,
                                struct pool *pool, struct timing *timing, cuimg_error *error);

/* Does all of the work at once, a band at a time. `gpu` is needed only by a plan for it. On the
 * CPU it claims the memory for each page. */
bool job_run(struct job *job, struct gpu *gpu);
/* Likewise, but only the present page, and without a claim. */
bool job_run_page(struct job *job, struct gpu *gpu);

/* The last part of that: drains the result's rows into the destination. */
bool job_deliver(struct job *job, struct row_source *result);

/* Of a job that has failed since it was opened: whether the destination is to blame. */
bool job_failed_in_writing(const struct job *job);
