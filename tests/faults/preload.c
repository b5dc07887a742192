/* Stands between the command and the file system, through LD_PRELOAD.
 *
 * CUIMG_TEST_SIGNAL=KIND:N:SIGNAL sends the signal just before the Nth call of that kind. "change"
 * is any call that changes the disk, and a write is then cut short as well.
 * CUIMG_TEST_DISK=nfs has no nameless files or rename flags; bucket no links or rename either.
 * CUIMG_TEST_HOST names the machine.
 * CUIMG_TEST_LATER puts the clock an hour ahead, so that every file seems long at rest. */
#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

static const char *watched = "", *host;
static atomic_long calls_left;
static int signal_number;
static bool is_remote, is_bucket, is_later;

__attribute__((constructor)) static void read_environment(void) {
    const char *disk = getenv("CUIMG_TEST_DISK"), *order = getenv("CUIMG_TEST_SIGNAL");
    is_bucket = disk && strcmp(disk, "bucket") == 0;
    is_remote = is_bucket || (disk && strcmp(disk, "nfs") == 0);
    host = getenv("CUIMG_TEST_HOST");
    is_later = getenv("CUIMG_TEST_LATER");
    char *end = order ? strchr(order, ':') : NULL;
    if (!end)
        return;
    watched = order;
    calls_left = strtol(end + 1, &end, 10);
    signal_number = (int)strtol(end + 1, NULL, 10);
}

static bool is_watched(const char *kind) {
    return strncmp(watched, kind, strlen(kind)) == 0 && watched[strlen(kind)] == ':';
}

static bool is_due(const char *kind, bool changes) {
    return (is_watched(kind) || (changes && is_watched("change"))) && --calls_left == 0;
}

/* Only a stop lets the call go on. Any other signal is left to end the process. */
static void send_signal(void) {
    if (signal_number == SIGSTOP) {
        raise(SIGSTOP);
        return;
    }
    kill(getpid(), signal_number);
    for (;;)
        pause();
}

static void count(const char *kind, bool changes) {
    if (is_due(kind, changes))
        send_signal();
}

static int refuse(int cause) {
    errno = cause;
    return -1;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
int open(const char *path, int flags, ...) {
    const bool nameless = (flags & O_TMPFILE) == O_TMPFILE, creates = nameless || flags & O_CREAT;
    va_list rest;
    va_start(rest, flags);
    const mode_t mode = creates ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    if (nameless && is_remote)
        return refuse(EOPNOTSUPP);
    count(creates ? "create" : "open", creates);
    return (int)syscall(SYS_openat, AT_FDCWD, path, flags, mode);
}
int open64(const char *path, int flags, ...) __attribute__((alias("open")));

DIR *opendir(const char *path) {
    count("list", false);
    const int descriptor = openat(AT_FDCWD, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return descriptor < 0 ? NULL : fdopendir(descriptor);
}

ssize_t write(int descriptor, const void *data, size_t size) {
    if (is_due("write", true)) {
        if (signal_number == SIGKILL)
            syscall(SYS_write, descriptor, data, size / 2);
        send_signal();
    }
    return syscall(SYS_write, descriptor, data, size);
}

int linkat(int from_folder, const char *from, int to_folder, const char *to, int flags) {
    if (is_bucket)
        return refuse(EPERM);
    count("name", true);
    return (int)syscall(SYS_linkat, from_folder, from, to_folder, to, flags);
}

int link(const char *from, const char *to) {
    return linkat(AT_FDCWD, from, AT_FDCWD, to, 0);
}

int renameat2(int from_folder, const char *from, int to_folder, const char *to, unsigned flags) {
    if (is_bucket || (is_remote && flags))
        return refuse(flags ? EINVAL : ENOSYS);
    count("rename", true);
    return (int)syscall(SYS_renameat2, from_folder, from, to_folder, to, flags);
}

int rename(const char *from, const char *to) {
    return renameat2(AT_FDCWD, from, AT_FDCWD, to, 0);
}

int unlink(const char *path) {
    count("remove", true);
    return unlinkat(AT_FDCWD, path, 0);
}

int uname(struct utsname *machine) {
    const int result = (int)syscall(SYS_uname, machine);
    if (host)
        snprintf(machine->nodename, sizeof machine->nodename, "%s", host);
    return result;
}

int clock_gettime(clockid_t clock, struct timespec *time) {
    const int result = (int)syscall(SYS_clock_gettime, clock, time);
    if (is_later && clock == CLOCK_REALTIME)
        time->tv_sec += 3600;
    return result;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
