#pragma once

#include <math.h>
#include <time.h>

#include "core/timing.h"

/* On CLOCK_MONOTONIC. Negative seconds never end. */
static inline struct timespec deadline_after(double seconds) {
    enum { YEAR = 365 * 24 * 3600 };
    const double end = clock_seconds() + (seconds >= 0 && seconds < YEAR ? seconds : YEAR);
    return (struct timespec){(time_t)end, (long)(1e9 * (end - floor(end)))};
}
