/* Which files a run reads and writes, worked out and checked before anything is written. A single
 * file is a batch of one.
 *
 * Each input has one result, or one for each of its parts. A result is a file, or a member of an
 * archive, for which as a file the first of its members stands. An `index` counts results. */
#pragma once

#include "run/batch/shard.h"
#include "run/record/record.h"
#include "storage/walk.h"

struct batch_request {
    char *const *inputs;
    int input_count;
    int listed_count; /* of the last inputs, which `list` named */
    const char *output;
    const struct recipe *recipe;
    const struct format *format; /* or NULL */
    bool overwrite, resume;
    cuimg_shard shard;
    const char *list;   /* the file that named inputs, or NULL */
    const char *report; /* a file that the caller will write, or NULL */
    struct selection selection;
    bool dry_run, transforms;
};

enum file_state {
    FILE_OF_OTHER_SHARD,
    FILE_UP_TO_DATE,
    /* The rest are pending. */
    FILE_NEW,      /* nothing is at its output's path */
    FILE_OCCUPIED, /* something is, which it may replace or write to */
    FILE_CUT_COPY, /* a part of the output is, which goes when the batch begins */
    FILE_IN_PLACE, /* it is its own output */
};

/* Why an input's header could not be read. */
struct header_failure {
    cuimg_error error;
    bool was_opened;
};

struct batch {
    const struct batch_request *request;
    bool to_directory, to_archive; /* or neither */
    bool takes_parts;
    char first_input[PATH_MAX]; /* a directory's path ends in a slash, however it was typed */
    struct listing *listing;
    int64_t input_count;
    struct header_failure **failures; /* for each input, or NULL, where the headers were read */
    struct buffer *transforms; /* for each input, those of its results; NULL unless asked for */
    int64_t *first_results;    /* for each input and the end; NULL if each has one */
    struct names suffixes;     /* with those, for each result */
    int64_t count, pending;
    uint8_t *states;  /* an enum file_state for each result */
    uint64_t *stamps; /* of what each may replace; NULL if OUTPUT was empty */
    struct names leftovers;
    struct record *record; /* NULL for one output that is not resumed */

    /* Optional: hears of each result, on several threads at once. */
    void (*ended)(void *user, const cuimg_result *result);
    void *user;
};

/* Writes nothing. A plan that would lose a file fails with CUIMG_ERROR_USAGE. The request must
 * outlive the batch, which is to be freed even after a failure. */
bool batch_plan(struct batch *batch, const struct batch_request *request, struct pool *pool,
                cuimg_error *error);
/* Puts the record in order, once no file is being worked on. Freeing the batch does so too. */
void batch_end(struct batch *batch);
void batch_free(struct batch *batch);

/* Readies the output directory: creates and claims it, and clears up after a killed run. */
bool batch_begin(struct batch *batch, cuimg_error *error);

static inline bool is_pending(const struct batch *batch, int64_t index) {
    return batch->states[index] >= FILE_NEW;
}
