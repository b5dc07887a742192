/* The batch record: which outputs in a directory cuimg made, from what, and with which recipe.
 *
 * A run opens it, may read it and ask for verdicts, all without writing, and then begins. From
 * there on each output is noted before it gets its name, so no kill leaves one unaccounted for. */
#pragma once

#include <stdatomic.h>

#include "run/record/log.h"
#include "run/record/origin.h"
#include "run/record/reader.h"
#include "run/record/recipe.h"
#include "storage/names.h"
#include "storage/output.h"

struct record {
    char directory[PATH_MAX];
    char path[PATH_MAX]; /* of RECORD_NAME */
    enum record_version version;
    struct recipe_summary recipe;
    struct origins origins;

    struct table table;
    struct record_reader reader;
    struct name_set neighbours; /* the other directories that were read */
    _Atomic(int64_t) *copies;   /* see in_place.c */
    pthread_mutex_t found_lock; /* guards the next two */
    struct buffer found;        /* the lines that verdicts gave rise to */
    bool found_lost;            /* memory ran out for one */

    bool begun;
    int claim; /* a descriptor, or -1 */
    struct log log;
};

/* The directory need not exist. Fails, unless `overwrite`, if some other file is in the record's
 * place. The recipe is not needed afterwards. */
struct record *record_open(const char *directory, const struct recipe *recipe,
                           const struct format *format, bool overwrite, cuimg_error *error);
/* Merges what was noted into the record. Takes NULL. */
void record_close(struct record *record);

/* Whether an earlier run has left anything of one, if only by being killed. */
bool record_exists(const struct record *record);

bool record_read(struct record *record, cuimg_error *error);
/* Also reads the records above and below that may know of this output, from runs into a part of
 * the tree or into a larger one. */
bool record_read_around(struct record *record, const char *name, cuimg_error *error);

/* Completes the entry, and keeps it for when the run begins, unless the record has it
 * already, stamps and all. Safe from several threads. */
void record_learn(struct record *record, const char *input, const char *name,
                  struct record_entry entry);

/* Fails with CUIMG_ERROR_USAGE if a run on this machine has claimed the directory for another
 * recipe. The claim lasts until the record is closed. */
bool record_claim(struct record *record, cuimg_error *error);
/* The directory must exist by now. */
bool record_begin(struct record *record, cuimg_error *error);

/* Notes one output, through its hooks. */
struct record_note {
    struct commit_hooks hooks;
    struct record *record;
    const char *input;
    /* The output's path, if a run in place puts it beside its input. It then counts as changed too,
     * so that it is not changed again once the input has been removed. */
    const char *beside_input;
    struct record_entry entry; /* whose `input` the caller sets, on reading that */
};

/* The texts must outlive the note. */
struct record_note record_note(struct record *record, const char *input, const char *name,
                               uint64_t key, bool in_place);
