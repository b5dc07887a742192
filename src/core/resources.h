/* How much of the machine this process may use. */
#pragma once

#include "core/error.h"

/* The CPUs that its affinity and its control groups leave it; at least 1. */
int default_threads(void);
/* Into half of the address space that the process may use. */
int threads_that_fit(void);

/* The least of the machine's memory, its control groups' limits and its own. */
uint64_t memory_limit(void);

/* Refuses work, which the message calls `what`, that needs more than memory_limit(). */
bool check_memory(const char *what, uint64_t needed, cuimg_error *error);
