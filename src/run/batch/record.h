/* The file in which an output directory remembers how its images were made. Its time of change is
 * when that recipe came in, so that older outputs are known to be of another. */
#pragma once

#include "backend/job.h"
#include "core/path.h"

#define RECORD_NAME ".cuimg"

enum record_state { RECORD_ABSENT, RECORD_DIFFERS, RECORD_MATCHES };

struct record {
    char path[PATH_MAX];
    char *text; /* for this run */
    enum record_state state;
    struct timespec changed; /* if it matches */
    bool claimed;
    int claim; /* the descriptor that holds it */
};

/* Fails, unless `overwrite`, if some other file is in the record's place. */
bool record_look(struct record *record, const char *directory, const struct recipe *recipe,
                 const struct format *format, bool overwrite, cuimg_error *error);
void record_free(struct record *record);

/* Fails with CUIMG_ERROR_USAGE if a run with another recipe is at work in the directory, since the
 * record would vouch for that run's outputs too. The claim lasts until the record is freed. */
bool record_claim(struct record *record, const char *directory, cuimg_error *error);

/* Leaves a record that matches alone. Several processes may write the same one at once. */
bool record_write(const struct record *record, bool outputs_may_exist, cuimg_error *error);
