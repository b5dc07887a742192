/* Where a batch's results come from and go. */
#pragma once

#include "run/batch/batch.h"

struct range {
    int64_t first, end;
};

int64_t input_of(const struct batch *batch, int64_t index);
struct range results_of(const struct batch *batch, int64_t input);
/* Empty unless the result is a part. */
const char *suffix_of(const struct batch *batch, int64_t index);

/* The results that go into one archive with this input's. Empty if those are files. */
struct range packed_with(const struct batch *batch, int64_t input);
/* Whether the result is a file, or stands for its archive. */
bool has_own_file(const struct batch *batch, int64_t index);
/* Whether it is one file made of one file, which may therefore take its input's place. */
bool is_file_for_file(const struct batch *batch, int64_t index);

/* For the steps' random choices. The extension does not count, so that a picture and its mask get
 * the same. */
uint64_t draw_key(const char *relative);

struct file_paths {
    char input[PATH_MAX];
    char output[3 * PATH_MAX]; /* never cut short, so one that is too long fails when written */
    const char *relative;      /* of the input, as in listing_path() */
    const char *name;          /* the end of `output`, from the record's directory or its archive */
    uint64_t key;              /* draw_key() of that; 0 for an archive */
};

/* As the user sees them: a member's path goes through its archive. */
void result_paths(const struct batch *batch, int64_t index, struct file_paths *paths);
/* As the file system does: an archive takes its member's place. */
void batch_paths(const struct batch *batch, int64_t index, struct file_paths *paths);

/* The input by whose place the record knows an output, given batch_paths(). */
const char *origin_path(const struct batch *batch, const struct file_paths *paths);

/* NULL for the input's own. */
const struct format *format_of_result(const struct batch *batch, int64_t index);

/* Tells batch->ended. Fills in the paths, and warnings that are NULL. */
void batch_report(const struct batch *batch, int64_t index, cuimg_result result);
void batch_report_at(const struct batch *batch, const struct file_paths *paths,
                     cuimg_result result);
