/* How long a thread sleeps in the file system, as it does on a cold disk or over a network. */
#pragma once

#include <stdbool.h>

#include "core/timing.h"

/* A span that reads or writes files. They do not nest. */
struct io_span {
    struct span span;
    double start;
    bool is_watched; /* not where the last spans were too quick to be worth the system calls */
    struct thread_usage {
        double cpu_seconds;
        long sleeps, page_faults, blocks_read;
    } before;
};

void io_span_begin(struct io_span *io, struct timing *timing, const char *name);
void io_span_end(struct io_span *io);

/* The seconds that this thread has slept in such spans since it last asked. */
double take_io_wait(void);
