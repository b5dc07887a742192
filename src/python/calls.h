/* Calls on one image, which run without the GIL and stop when a signal's handler raises. */
#pragma once

#include "python/options.h"

/* Returns a handle, which keeps *context alive. Calls share one while their options agree. */
PyObject *take_context(const struct options *options, cuimg_context **context);

void release_gil(void);
void regain_gil(void);
