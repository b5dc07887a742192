/* A small page cannot keep many threads busy, so each thread takes a page of its own. They decode,
 * filter and compress at once, and then write in turn, so the result is that of one thread. */
#pragma once

#include "backend/job.h"

/* For a job on the CPU whose present page is done. Does as many of the next pages as suit this way,
 * which may be none. The job's page number, edit and next page then are those of the last. */
bool run_small_pages(struct job *job);
