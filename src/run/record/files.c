#include "run/record/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "core/path.h"

#define LOG_PREFIX RECORD_NAME "-log-"

enum { LOG_NAME_BYTES = RECORD_PATH_BYTES - 1, WEEK_SECONDS = 7 * 24 * 60 * 60 };

void record_file_path(const char *directory, const char *name, char path[PATH_MAX]) {
    snprintf(path, PATH_MAX, "%s%s%s", directory, separator_after(directory), name);
}

/* How the names of this machine's logs start. Returns the length. */
static size_t start_log_name(char name[LOG_NAME_BYTES]) {
    struct utsname machine = {0};
    uname(&machine);
    return (size_t)snprintf(name, LOG_NAME_BYTES, LOG_PREFIX "%016" PRIx64 "-",
                            digest_text(0, machine.nodename));
}

void new_log_path(const char *directory, char path[PATH_MAX]) {
    char name[LOG_NAME_BYTES];
    const size_t length = start_log_name(name);
    snprintf(name + length, sizeof name - length, "%016" PRIx64, unique_number());
    record_file_path(directory, name, path);
}

bool fail_on_file(const char *path, const char *action, cuimg_error *error) {
    const int cause = errno;
    error_from_errno(error, action);
    error_prefix(error, "%s", path);
    errno = cause;
    return false;
}

bool list_logs(const char *directory, struct names *logs, cuimg_error *error) {
    DIR *listing = opendir(directory);
    if (!listing)
        return fail_on_file(directory, "cannot open", error);
    bool ok = true;
    for (const struct dirent *entry; ok && (errno = 0, entry = readdir(listing));)
        if (strncmp(entry->d_name, LOG_PREFIX, strlen(LOG_PREFIX)) == 0 &&
            strlen(entry->d_name) == LOG_NAME_BYTES - 1)
            ok = names_add(logs, entry->d_name, error);
    ok = ok && (errno == 0 || fail_on_file(directory, "cannot read", error));
    closedir(listing);
    names_sort(logs);
    return ok;
}

enum lock_result { LOCKED, HELD_BY_OTHER, NO_LOCKS };

static enum lock_result lock(int descriptor, short type) {
    const struct flock whole = {.l_type = type};
    if (fcntl(descriptor, F_OFD_SETLK, &whole) == 0)
        return LOCKED;
    return errno == EAGAIN || errno == EACCES ? HELD_BY_OTHER : NO_LOCKS;
}

int open_log(const char *path, int flags) {
    const int descriptor = open(path, flags | O_NOFOLLOW | O_CLOEXEC, DEFFILEMODE);
    if (descriptor < 0 || (lock(descriptor, F_WRLCK) != HELD_BY_OTHER &&
                           (access(path, F_OK) == 0 || errno != ENOENT)))
        return descriptor;
    close(descriptor);
    errno = EAGAIN;
    return -1;
}

/* A free lock proves nothing about another machine's run, since many shared file systems keep
 * locks to each machine. Such a log is only read, until it has lain untouched for a week. */
bool log_is_abandoned(const char *path, const char *taken) {
    const int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    char start[LOG_NAME_BYTES];
    const size_t length = start_log_name(start);
    const enum lock_result result = lock(descriptor, F_RDLCK);
    struct stat status;
    const bool abandoned =
        (result == LOCKED && strncmp(last_component(path), start, length) == 0) ||
        (result != HELD_BY_OTHER && fstat(descriptor, &status) == 0 &&
         difftime(time(NULL), status.st_mtime) > WEEK_SECONDS);
    const bool ok = abandoned && (!taken || rename(path, taken) == 0);
    close(descriptor);
    return ok;
}
