/* What the record says of a file that lies where an output would go. */
#pragma once

#include "run/record/record.h"

/* What an output would be made from, which is read at most once for all of its outputs. */
struct lazy_fingerprint {
    uint64_t stamp; /* or NO_STAMP */
    bool (*read)(const struct lazy_fingerprint *fingerprint, struct fingerprint *found);
    enum { FINGERPRINT_UNKNOWN, FINGERPRINT_FOUND, FINGERPRINT_UNREADABLE } state; /* starts as 0 */
    struct fingerprint found;
};

/* An output that is a regular file and not empty, as it was seen BEFORE the record was read. If
 * another run wrote it, the record then knows that. */
struct existing_output {
    const char *input, *output;
    const char *name; /* the end of `output`, from the record's directory */
    uint64_t key;     /* as in struct job */
    struct lazy_fingerprint *fingerprint;
    uint64_t output_stamp;
    bool is_link;
};

enum verdict {
    VERDICT_UP_TO_DATE,
    VERDICT_TO_MAKE,      /* cuimg's own but out of date; or, in place, not changed yet */
    VERDICT_FOREIGN,      /* not cuimg's, edited since, or made from a picture in another tree */
    VERDICT_OTHER_RECIPE, /* in place: already changed, in another way */
    VERDICT_UNREADABLE,   /* in place: there is no telling */
};

/* Between reading the record and the first verdict. Verdicts are then safe from several threads,
 * and what they find out goes into the record when the run begins. */
bool prepare_verdicts(struct record *record, cuimg_error *error);

enum verdict judge_output(struct record *record, const struct existing_output *file);

/* With `anew`, the run was asked to change the file whatever it is, which the record is then told,
 * so that the run can be resumed. */
enum verdict judge_in_place(struct record *record, const struct existing_output *file, bool anew);
