/* A run's own file of the record, which is created with its first entry. Threads share one. */
#pragma once

#include <pthread.h>

#include "run/record/entry.h"

struct log {
    const char *directory;
    char path[PATH_MAX]; /* empty until there is a file */
    pthread_mutex_t lock;
    int descriptor;
    off_t size;
    bool durable; /* some entry had to reach the disk */

    /* Lines that wait for their stamps to settle: the older wait for no more to join them. */
    struct waiting_lines {
        struct buffer text;
        struct timespec changed; /* the latest of their files */
    } older, newer;
};

void log_begin(struct log *log, const char *directory);

/* When this returns, the lines outlast the process, and with `durable` a power cut too. */
bool log_write(struct log *log, struct bytes lines, bool durable, cuimg_error *error);

/* For a line that only adds the stamp of a file which has just `changed`. It goes out with a later
 * write, at no cost in system calls. If none follows, the next reader digests the file instead. */
void log_write_when_settled(struct log *log, struct bytes line, struct timespec changed);

/* Leaves the file, if there is one, for merging. */
void log_close(struct log *log);
