/* The files that a record consists of: RECORD_NAME, and a log for each run that has not merged its
 * own into that. No file has two writers, so nothing relies on O_APPEND being atomic. */
#pragma once

#include "run/record/entry.h"
#include "storage/names.h"

/* The most that a name of these adds to its directory's path. */
enum { RECORD_PATH_BYTES = sizeof "/" RECORD_NAME "-log-0123456789abcdef-0123456789abcdef" };

void record_file_path(const char *directory, const char *name, char path[PATH_MAX]);
/* One that no file has had. */
void new_log_path(const char *directory, char path[PATH_MAX]);

/* Gives the logs' names, in the order of strcmp(). Fails with errno set too. */
bool list_logs(const char *directory, struct names *logs, cuimg_error *error);

/* Opens a log for writing, and keeps others from taking it until it is closed. Fails with errno,
 * which is EAGAIN if one of them came first. */
int open_log(const char *path, int flags);

/* Whether the log's run has ended. If so, and `taken` is not NULL, moves it to that path. */
bool log_is_abandoned(const char *path, const char *taken);

/* Returns false, having set the error from errno. */
bool fail_on_file(const char *path, const char *action, cuimg_error *error);
