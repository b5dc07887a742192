/* A file of a batch, which replaces only what the plan allowed, and is noted in the record. */
#pragma once

#include "run/batch/paths.h"

struct output_file {
    struct output output;
    struct record_note note;
    char *paths;
};

/* After a failure too, it may be freed. It must not be moved. */
bool output_file_begin(struct output_file *file, const struct batch *batch, int64_t index,
                       cuimg_error *error);
/* `input` is needed only where the batch has a record. */
bool output_file_commit(struct output_file *file, struct fingerprint input, cuimg_error *error);
void output_file_free(struct output_file *file);
