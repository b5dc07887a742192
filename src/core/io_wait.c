#include "core/io_wait.h"

#include <math.h>
#include <sys/resource.h>

/* A shorter sleep is for a lock, not for a device. */
static const double SLOW_SECONDS = 300e-6;
/* After a slow span. Quick ones come between, such as the writes to a file that is open. */
enum { WATCHED_SPANS = 8 };

static _Thread_local int spans_to_watch = WATCHED_SPANS;
static _Thread_local double slept;

static struct thread_usage thread_usage(void) {
    /* The times that getrusage() gives can be a tick behind. */
    const double cpu_seconds = read_clock(CLOCK_THREAD_CPUTIME_ID);
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return (struct thread_usage){cpu_seconds, usage.ru_nvcsw, usage.ru_minflt, usage.ru_inblock};
}

/* A thread that never slept has only waited for a core. One that had page faults, and read no disk,
 * may have waited for the address space, which CUDA locks for milliseconds at a time. */
static double seconds_asleep(struct thread_usage before, double seconds) {
    const struct thread_usage after = thread_usage();
    const bool waited_for_storage =
        after.sleeps > before.sleeps &&
        (after.page_faults == before.page_faults || after.blocks_read > before.blocks_read);
    return waited_for_storage ? fmax(0, seconds - (after.cpu_seconds - before.cpu_seconds)) : 0;
}

void io_span_begin(struct io_span *io, struct timing *timing, const char *name) {
    span_begin(&io->span, timing, name);
    io->is_watched = spans_to_watch > 0;
    if (io->is_watched)
        io->before = thread_usage();
    io->start = clock_seconds();
}

void io_span_end(struct io_span *io) {
    const double seconds = clock_seconds() - io->start;
    spans_to_watch = seconds > SLOW_SECONDS ? WATCHED_SPANS : spans_to_watch - io->is_watched;
    if (seconds > SLOW_SECONDS && io->is_watched)
        slept += seconds_asleep(io->before, seconds);
    span_end(&io->span);
}

double take_io_wait(void) {
    const double seconds = slept;
    slept = 0;
    return seconds;
}
