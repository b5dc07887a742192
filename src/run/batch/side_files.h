/* The files that a run uses besides its images: it reads a list of inputs and the steps' matrices,
 * and writes a report and the record. */
#pragma once

#include "run/batch/clashes.h"

/* When the latest of the steps' files was changed. */
struct timespec matrices_changed(const struct chain *chain);

/* Refuses a side file that an output would replace, or that would replace any other file. */
bool check_side_files(const struct batch *batch, const struct identities *identities,
                      cuimg_error *error);
