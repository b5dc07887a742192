/* What the reporting commands share: contexts, the list of inputs, and the exit code. */
#pragma once

#include <pthread.h>

#include "cli/messages.h"
#include "cli/warnings.h"

struct reader {
    const struct options *options;
    cuimg_context *cpu;
    cuimg_context *gpu;       /* NULL unless it was asked for */
    cuimg_listing *inputs;    /* NULL until reader_list() */
    enum exit_code exit_code; /* the worst so far; not for use while working on an item */

    /* Held for a call on the GPU, since each may take all of the budget. */
    pthread_mutex_t gpu_lock;
};

/* These say why they fail, and note it in the exit code. The reader must be closed even then. */
bool reader_open(struct reader *reader, const struct options *options, bool use_gpu);
bool reader_list(struct reader *reader, char *const *inputs, int count);
bool reader_run(struct reader *reader, const cuimg_loop *loop);

/* Returns the exit code. */
enum exit_code reader_close(struct reader *reader);

/* Says why `name`, which may be NULL, failed, and notes it in the exit code. Returns false. */
bool reader_fail(struct reader *reader, const char *name, const cuimg_error *error);

int sample_bits(cuimg_shape shape);

/* For a JSON line of the reporting commands: its channels, depth and maxval. */
void json_layout(struct json *json, cuimg_shape shape);

/* As reader_fail(), and with --json also a line that holds `file`, `ok`, `error` and `warnings`. */
void report_failed_file(struct reader *reader, const char *path, const cuimg_error *error,
                        const cuimg_warnings *warnings);
