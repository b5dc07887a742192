/* The table that stats --rows and --columns print. */
#pragma once

#include "cli/options.h"

#define LINE_SUMS_HEADER "file,index,c0,c1,c2,c3"

/* One line of CSV or JSON for each of `count` rows or columns. */
void print_line_sums(const struct options *options, const char *path,
                     const cuimg_warnings *warnings, const double *sums, int64_t count,
                     int channels);
