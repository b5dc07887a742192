#pragma once

#include "core/rows.h"
#include "cuimg/context.h"

/* The same rows, in slabs between which the options' `interrupted` is asked. `pixels` are read or
 * made for them all, by every operation. Takes the source, which may be NULL, also if it fails. */
struct row_source *interruptible_rows(struct row_source *source, int64_t pixels,
                                      const cuimg_context_options *options, cuimg_error *error);
