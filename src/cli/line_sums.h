/* The table that stats --rows and --columns print. */
#pragma once

#include "cli/each_image.h"

void print_line_sums_header(const struct options *options);

/* One line of CSV or JSON for each of `count` rows or columns. */
void print_line_sums(const struct options *options, const struct subject *subject,
                     const double *sums, int64_t count, int channels);
