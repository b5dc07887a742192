/* Batches: files and whole trees, checked against loss before anything is written, with a record to
 * resume from. The manual's page on batches has the rules. Part of cuimg.h. */
#ifndef CUIMG_BATCH_H
#define CUIMG_BATCH_H

#include "runner.h"

CUIMG_BEGIN

typedef struct cuimg_batch cuimg_batch;

typedef struct cuimg_shard {
    int index, count; /* a count of 0 stands for 1 */
} cuimg_shard;

/* Here, "-" is standard input or output. The runner's options give the format, and say
 * whether files may be replaced. */
typedef struct cuimg_batch_options {
    const char *const *inputs; /* files, directories and archives */
    int input_count;
    const char *list;   /* a file that names more of them, one a line */
    bool nul_separated; /* there, NUL ends each path */
    const char *output; /* a directory, a .tar or, for one input, a file */
    bool resume;
    cuimg_shard shard;
    bool transforms; /* for cuimg_batch_list(), at the price of reading every header on resuming */
    bool dry_run;    /* it cannot be run: no GPU is started, and every header is read */
    const char *report; /* a file that the caller is to write, which no other may collide with */
    const char *const *exclude; /* shell patterns for files and directories to leave out */
    int exclude_count;
    bool copy_others; /* copy what is not an image to a directory too, as always to an archive */
} cuimg_batch_options;

/* Lists the inputs, and writes nothing. A plan that would lose a file is CUIMG_ERROR_USAGE. The
 * runner and what the options point to must outlive the batch. */
CUIMG_CHECKED cuimg_batch *cuimg_batch_plan(cuimg_runner *runner,
                                            const cuimg_batch_options *options, cuimg_error *error);
CUIMG_API void cuimg_batch_free(cuimg_batch *batch);

/* Each page or tile counts, and each member of an archive. */
typedef struct cuimg_batch_counts {
    int64_t found;               /* images and copies, in all shards */
    int64_t pending, up_to_date; /* of those in this one */
    int64_t passed_over;         /* other files */
    bool to_directory;
} cuimg_batch_counts;

CUIMG_API cuimg_batch_counts cuimg_batch_count(const cuimg_batch *batch);

/* Shows `visit` each pending file that is not known to fail, or each that is up to date, until it
 * returns false. The path of a member goes through its archive, as if that were a directory. */
CUIMG_API void cuimg_batch_list(const cuimg_batch *batch, bool up_to_date,
                                bool (*visit)(void *user, const cuimg_result *result), void *user);

/* Lends `failed` the result of each pending file that is known to fail. */
CUIMG_API void cuimg_batch_list_failures(cuimg_batch *batch,
                                         void (*failed)(void *user, const cuimg_result *result),
                                         void *user);

/* Creates and claims the output directory. Optional, for a caller who has a file to put there. */
CUIMG_CHECKED bool cuimg_batch_begin(cuimg_batch *batch, cuimg_error *error);

/* Makes the pending files, on the calling thread and the runner's, which has nothing else to do
 * meanwhile. `ended`, unless NULL, is lent each file's result, on several threads at once. A file
 * that fails does not fail the call. */
CUIMG_CHECKED bool cuimg_batch_run(cuimg_batch *batch,
                                   void (*ended)(void *user, const cuimg_result *result),
                                   void *user, cuimg_error *error);

/* From any thread: the run finishes the files that it has begun, and then fails with
 * CUIMG_ERROR_CANCELLED. */
CUIMG_API void cuimg_batch_cancel(cuimg_batch *batch);

CUIMG_END

#endif
