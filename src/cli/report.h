/* One JSON line for each file of a run, written as the file ends. */
#pragma once

#include <stdio.h>

#include "cli/options.h"

struct report {
    const char *path; /* NULL for no report, and "-" for standard output */
    bool replaces;
    FILE *stream;
};

/* Refuses to replace a file unasked; --resume may replace an earlier report. Writes nothing. */
bool report_plan(struct report *report, const struct options *options, cuimg_error *error);
bool report_open(struct report *report, cuimg_error *error);
/* Fails if any line could not be written. */
bool report_close(struct report *report, cuimg_error *error);

/* Writes a line, from any thread, if the report is open. */
void report_result(const struct report *report, const cuimg_result *result, const char *status);
