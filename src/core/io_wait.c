#include "core/io_wait.h"

#include <math.h>
#include <sys/resource.h>
#include <time.h>

/* A shorter sleep is for a lock, not for a device. */
static const double SLOW_SECONDS = 300e-6;
/* After a slow span. Quick ones come between, such as the writes to a file that is open. */
enum { WATCHED_SPANS = 8 };

static _Thread_local int spans_to_watch = WATCHED_SPANS;
static _Thread_local double slept;

static double thread_cpu_seconds(void) {
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (double)used.tv_sec + 1e-9 * (double)used.tv_nsec;
}

static long thread_sleeps(void) {
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
}

void io_span_begin(struct io_span *io, struct timing *timing, const char *name) {
    span_begin(&io->span, timing, name);
    io->sleeps = spans_to_watch > 0 ? thread_sleeps() : -1;
    io->cpu_seconds = spans_to_watch > 0 ? thread_cpu_seconds() : 0;
    io->start = clock_seconds();
}

void io_span_end(struct io_span *io) {
    const double seconds = clock_seconds() - io->start;
    spans_to_watch = seconds > SLOW_SECONDS ? WATCHED_SPANS : spans_to_watch - (spans_to_watch > 0);
    /* A thread that never slept has only been waiting for a core. */
    if (seconds > SLOW_SECONDS && io->sleeps >= 0 && thread_sleeps() > io->sleeps)
        slept += fmax(0, seconds - (thread_cpu_seconds() - io->cpu_seconds));
    span_end(&io->span);
}

double take_io_wait(void) {
    const double seconds = slept;
    slept = 0;
    return seconds;
}
