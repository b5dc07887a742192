/* Calls into the library, which run without the GIL and stop when a signal's handler raises. */
#pragma once

#include "python/options.h"

/* Returns a handle, which keeps *context alive. Calls share one while their options agree. */
PyObject *take_context(const struct options *options, cuimg_context **context);

/* For the library's `interrupted`. It runs the handlers, on the thread that released the GIL. */
bool signal_raised(void *user);

/* On CLOCK_MONOTONIC. */
double seconds_now(void);

void release_gil(void);
void regain_gil(void);
