#include "core/timing.h"

#include <string.h>

/* Some distributions of the CUDA toolkit, such as conda's, package NVTX apart. */
#if defined(CUIMG_NVTX) && __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#else
#define nvtxRangePushA(name) ((void)0)
#define nvtxRangePop() ((void)0)
#endif

static _Thread_local struct span *innermost;

double read_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

double clock_seconds(void) {
    return read_clock(CLOCK_MONOTONIC);
}

void timing_add(struct timing *timing, const char *name, double seconds) {
    if (!timing)
        return;
    pthread_mutex_lock(&timing->lock);
    int i = 0;
    while (i < timing->count && strcmp(timing->stages[i].name, name) != 0)
        i++;
    if (i == timing->count && i < MAX_TIMED_STAGES)
        timing->stages[timing->count++] = (struct timed_stage){name, 0};
    if (i < timing->count)
        timing->stages[i].seconds += seconds;
    pthread_mutex_unlock(&timing->lock);
}

void span_begin(struct span *span, struct timing *timing, const char *name) {
    nvtxRangePushA(name);
    *span = (struct span){.timing = timing, .name = name};
    if (!timing)
        return;
    span->start = clock_seconds();
    span->outer = innermost;
    innermost = span;
}

void span_end(struct span *span) {
    nvtxRangePop();
    if (!span->timing)
        return;
    const double seconds = clock_seconds() - span->start;
    timing_add(span->timing, span->name, seconds - span->nested_seconds);
    innermost = span->outer;
    if (innermost)
        innermost->nested_seconds += seconds;
}
