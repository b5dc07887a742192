/* The files that a run uses besides its images: it reads a list of inputs and the steps' files,
 * and writes a report and the record. */
#pragma once

#include "run/batch/clashes.h"

/* Refuses a side file that an output would replace, or that would replace any other file. */
bool check_side_files(const struct batch *batch, const struct identities *identities,
                      cuimg_error *error);
