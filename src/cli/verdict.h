/* Judges and reports pairs of images, for compare and verify. */
#pragma once

#include "cli/reader.h"

enum pair_state {
    PAIR_MEASURED,
    PAIR_UNLIKE, /* another shape, or no counterpart */
    PAIR_FAILED
};

struct verdict {
    enum pair_state state;
    cuimg_error error; /* unless measured */
    cuimg_difference difference;
    int64_t page;               /* with --pages, the worst one, from 1; else 0 */
    cuimg_warnings warnings[2]; /* of each side's file */
};

/* Fills in the verdict, and the heat map unless that is NULL. */
void measure_pair(const struct reader *reader, const cuimg_image *a, const cuimg_image *b,
                  cuimg_image *heat_map, struct verdict *verdict);

/* Turns the error that has been set into the verdict. Returns false. */
bool fail_pair(struct verdict *verdict, const char *path);

/* Pairs outside the tolerance come first, then by the largest and the mean difference, each as a
 * share of the range so that depths may mix. */
bool is_worse(const struct options *options, const struct verdict *a, const struct verdict *b);

/* The verdicts so far. All zero is none. */
struct tally {
    int64_t pairs, different, failed;
    char worst[CUIMG_PATH_SIZE]; /* empty while no pair has differed at all */
    struct verdict worst_verdict;
};

/* A missing counterpart is NULL. */
void report_pair(struct reader *reader, struct tally *tally, const char *a, const char *b,
                 const struct verdict *verdict);
void report_tally(const struct reader *reader, const struct tally *tally);
