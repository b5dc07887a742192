#include "run/record/log.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "run/record/files.h"
#include "storage/system.h"

void log_begin(struct log *log, const char *directory) {
    /* It is held for one short write, which is not worth going to sleep for. */
    *log = (struct log){
        .directory = directory, .lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP, .descriptor = -1};
}

/* A write that fails is taken back, or else the next would end a damaged line. */
static bool append(struct log *log, struct bytes bytes) {
    if (write_fully(log->descriptor, bytes)) {
        log->size += (off_t)bytes.size;
        return true;
    }
    const int cause = errno;
    lseek(log->descriptor, log->size, SEEK_SET);
    if (ftruncate(log->descriptor, log->size) != 0)
        log->size = -1;
    errno = cause;
    return false;
}

static bool make_ready(struct log *log) {
    enum { MOST_TRIES = 100 }; /* a merging run may take a new log before it is locked */
    for (int tries = 1; log->descriptor < 0; tries++) {
        new_log_path(log->directory, log->path);
        log->descriptor = open_log(log->path, O_WRONLY | O_CREAT | O_EXCL);
        if (log->descriptor < 0 && (errno != EAGAIN || tries == MOST_TRIES)) {
            log->path[0] = '\0';
            return false;
        }
    }
    errno = EIO;
    return log->size > 0 ||
           (log->size == 0 &&
            append(log, (struct bytes){(const uint8_t *)RECORD_TITLE, strlen(RECORD_TITLE)}));
}

static bool append_after_settled(struct log *log, struct bytes lines) {
    if (!has_settled(log->older.changed))
        return append(log, lines);
    struct waiting_lines settled = log->older;
    cuimg_error ignored;
    const bool joined = buffer_append(&settled.text, lines.data, lines.size, &ignored);
    const bool ok = append(log, joined ? buffer_bytes(&settled.text) : lines);
    settled.text.size = 0;
    log->older = log->newer;
    log->newer = settled;
    return ok;
}

bool log_write(struct log *log, struct bytes lines, bool durable, cuimg_error *error) {
    pthread_mutex_lock(&log->lock);
    const bool ok = make_ready(log) && append_after_settled(log, lines);
    log->durable |= durable;
    pthread_mutex_unlock(&log->lock);
    return (ok && (!durable || fdatasync(log->descriptor) == 0)) ||
           fail_errno(error, "cannot write the batch record");
}

void log_write_when_settled(struct log *log, struct bytes line, struct timespec changed) {
    cuimg_error ignored;
    pthread_mutex_lock(&log->lock);
    if (buffer_append(&log->newer.text, line.data, line.size, &ignored) &&
        nanoseconds_of(changed) > nanoseconds_of(log->newer.changed))
        log->newer.changed = changed;
    pthread_mutex_unlock(&log->lock);
}

static void end_waiting(struct log *log, struct waiting_lines *lines) {
    if (log->size > 0 && has_settled(lines->changed))
        append(log, buffer_bytes(&lines->text));
    buffer_free(&lines->text);
}

void log_close(struct log *log) {
    end_waiting(log, &log->older);
    end_waiting(log, &log->newer);
    if (log->descriptor >= 0)
        close(log->descriptor);
    log->descriptor = -1;
}
