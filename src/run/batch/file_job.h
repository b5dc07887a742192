/* A job with the files at its two ends. While it waits for the GPU it holds no descriptor, and
 * none of its input unless that could not be read again. */
#pragma once

#include "run/rounds.h"
#include "storage/output.h"

struct file_job {
    struct job job; /* first, so that a collected job leads back here */
    struct output output;
    int64_t index;
    struct buffer piped; /* the input, if it is not a regular file */
    bool is_piped;

    /* The scheduler's. */
    struct scheduler *scheduler;
    struct file_job *next;
    bool cpu_only, put_off;

    char input[]; /* and after it the output's path */
};

struct file_job *file_job_create(const struct batch *batch, int64_t index,
                                 const struct file_paths *paths, struct timing *timing,
                                 cuimg_error *error);
/* Discards an output that was not committed. */
void file_job_free(struct file_job *file);

/* Sets job.input, in `buffer` if it is a regular file's. Fails in job.error, or with put_off set
 * where the file is too large for this round. */
bool file_job_load(struct file_job *file, struct buffer *buffer, struct rounds *rounds);

/* Sets put_off, and returns it, if the file has moved to a later round for want of memory. */
bool file_job_put_off(struct file_job *file, struct rounds *rounds, uint64_t bytes_needed);
