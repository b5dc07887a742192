/* What the reporting commands share: contexts, the list of inputs, and loading within a budget. */
#pragma once

#include <pthread.h>

#include "cli/in_order.h"
#include "cli/json.h"
#include "cli/messages.h"
#include "storage/walk.h"

struct reader {
    const struct options *options;
    cuimg_load_options load_options;
    cuimg_context *cpu;
    cuimg_context *gpu;       /* NULL unless it was asked for */
    struct listing *inputs;   /* NULL until reader_list() */
    enum exit_code exit_code; /* the worst so far; not for use while working on an item */

    pthread_mutex_t
        gpu_turn; /* held for a call on the GPU, since each may take all of the budget */

    pthread_mutex_t lock;
    pthread_cond_t memory_returned;
    uint64_t budget, claimed_bytes;
};

/* These say why they fail, and note it in the exit code. The reader must be closed even then. */
bool reader_open(struct reader *reader, const struct options *options, bool use_gpu);
bool reader_list(struct reader *reader, char *const *inputs, int count);
bool reader_run(struct reader *reader, const struct ordered_loop *loop);

/* Returns the exit code. */
enum exit_code reader_close(struct reader *reader);

/* Says why `name`, which may be NULL, failed, and notes it in the exit code. Returns false. */
bool reader_fail(struct reader *reader, const char *name, const cuimg_error *error);

/* For a JSON line of the reporting commands: its channels, depth and maxval. */
void json_layout(struct json *json, cuimg_shape shape);

/* As reader_fail(), and with --json also a line that holds `file`, `ok` and `error`. */
void report_failed_file(struct reader *reader, const char *path, const cuimg_error *error);

/* An input on its way to an image, with a claim on the memory for that and its companions. */
struct fetched {
    struct buffer file;
    cuimg_image image;
    uint64_t claimed_bytes;
};

/* Reads the file, and waits until the budget has room for `copies` images of its size, so that
 * large ones are taken a few at a time. A thread that holds a claim must pass 0. The input must be
 * released even on failure. */
bool input_fetch(struct reader *reader, const char *path, int copies, struct fetched *input,
                 cuimg_error *error);
bool input_decode(const struct reader *reader, struct fetched *input, cuimg_error *error);
void input_release(struct reader *reader, struct fetched *input);
