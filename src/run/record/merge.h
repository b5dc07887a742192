/* Turns a record's files into one again, when a run ends.
 *
 * A run takes a file by renaming it, which only one can do, and removes it only when its entries
 * are in another. So any number may merge at once, and be killed, with no lock between machines. */
#pragma once

#include "run/record/log.h"

/* Merges the log, which is closed, into RECORD_NAME. With `tidy`, and whenever the record has
 * doubled, also takes in abandoned logs and leaves out entries that are of no more use. A failure
 * leaves more files than need be, which is no harm. */
void merge_record(const struct log *log, bool tidy);
