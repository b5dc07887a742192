/* Where the time goes: totals by stage for --timing, and NVTX ranges for profilers. */
#pragma once

#include <pthread.h>
#include <time.h>

enum { MAX_TIMED_STAGES = 64 };

/* Seconds by stage, summed over threads, in order of first appearance. */
struct timing {
    pthread_mutex_t lock;
    int count;
    struct timed_stage {
        const char *name;
        double seconds;
    } stages[MAX_TIMED_STAGES];
};

#define TIMING_INITIALIZER                                                                         \
    { .lock = PTHREAD_MUTEX_INITIALIZER }

/* In seconds, on any clock or on the monotonic one. */
double read_clock(clockid_t clock);
double clock_seconds(void);

/* Everywhere, a NULL timing records nothing. Names must outlive the timing. */
void timing_add(struct timing *timing, const char *name, double seconds);

/* A stage in progress on this thread. Spans nest, and each counts only its own time. */
struct span {
    struct timing *timing;
    const char *name;
    double start, nested_seconds;
    struct span *outer;
};

void span_begin(struct span *span, struct timing *timing, const char *name);
void span_end(struct span *span);
