/* The files of a submitted item's pages or tiles. */
#pragma once

#include <pthread.h>

#include "backend/job.h"
#include "cuimg/runner.h"
#include "storage/names.h"

struct part_files {
    /* Set these three, and leave the rest zero. */
    const char *output;
    bool overwrite;
    pthread_mutex_t lock;

    struct buffer made;       /* of cuimg_part */
    struct name_set suffixes; /* of those, which a second attempt leaves alone */
};

/* As a destination's. */
struct sink *part_files_open(struct part_files *files, const struct part *part, cuimg_error *error);
bool part_files_close(struct part_files *files, struct sink *sink, bool whole, cuimg_error *error);

/* Moves the list to the result, from which free_parts() frees it. */
void part_files_end(struct part_files *files, cuimg_result *result);
void free_parts(cuimg_result *result);
