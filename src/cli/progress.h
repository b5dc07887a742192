/* A bar, the rate and the time left, at the foot of a terminal. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct progress {
    bool visible;
    int64_t total;
    double start;
    _Atomic double next_drawing;
};

double seconds_now(void);

/* Shows nothing unless `wanted`, or where standard error is no terminal. */
void progress_begin(struct progress *progress, int64_t total, bool wanted);
/* From any thread, as often as it likes. */
void progress_update(struct progress *progress, int64_t done);
void progress_end(const struct progress *progress);
