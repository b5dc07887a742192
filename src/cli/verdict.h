/* Judges and reports pairs of images, for compare and verify. */
#pragma once

#include "cli/reader.h"

enum outcome {
    OUTCOME_MEASURED,
    OUTCOME_UNLIKE, /* another shape, or no counterpart */
    OUTCOME_FAILED
};

struct verdict {
    enum outcome outcome;
    cuimg_error error; /* unless measured */
    cuimg_difference difference;
    cuimg_warnings warnings[2]; /* of each side's file */
};

/* Fills in the verdict, and the heat map unless that is NULL. */
void measure_pair(const struct reader *reader, const cuimg_image *a, const cuimg_image *b,
                  cuimg_image *heat_map, struct verdict *verdict);

/* Turns the error that has been set into the verdict. Returns false. */
bool fail_pair(struct verdict *verdict, const char *path);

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
