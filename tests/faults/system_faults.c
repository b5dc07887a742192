/* The linker sends the command's calls of each function in a WRAP line here. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sanitizer/lsan_interface.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "tests/emulator/faults.h"

#define WRAP(type, name, parameters)                                                               \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters;                                                                 \
    type __wrap_##name parameters

typedef DIR *directory;
typedef struct dirent *entry;

static bool fails(const char *kind, int cause) {
    const bool due = fault_is_due(kind);
    if (due)
        errno = cause;
    return due;
}

WRAP(ssize_t, read, (int descriptor, void *data, size_t size)) {
    return fails("read", EIO) ? -1 : __real_read(descriptor, data, size);
}

WRAP(ssize_t, pread, (int descriptor, void *data, size_t size, off_t offset)) {
    return fails("read", EIO) ? -1 : __real_pread(descriptor, data, size, offset);
}

WRAP(directory, opendir, (const char *path)) {
    return fails("read", EIO) ? NULL : __real_opendir(path);
}

WRAP(directory, fdopendir, (int descriptor)) {
    return fails("read", EIO) ? NULL : __real_fdopendir(descriptor);
}

WRAP(entry, readdir, (directory listing)) {
    return fails("read", EIO) ? NULL : __real_readdir(listing);
}

WRAP(int, open, (const char *path, int flags, ...)) {
    const bool creates = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;
    va_list rest;
    va_start(rest, flags);
    const mode_t mode = creates ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    if (machine_is("slow-disk"))
        nanosleep(&(struct timespec){.tv_nsec = 30000000}, NULL);
    return (creates ? fails("disk", ENOSPC) : fails("read", EIO)) ? -1
                                                                  : __real_open(path, flags, mode);
}

/* A full disk takes what fits before it fails, so every write here is a short one. */
WRAP(ssize_t, write, (int descriptor, const void *data, size_t size)) {
    enum { MOST_BYTES = 4096 };
    return fails("disk", ENOSPC)
               ? -1
               : __real_write(descriptor, data, size < MOST_BYTES ? size : MOST_BYTES);
}

WRAP(int, fsync, (int descriptor)) {
    return fails("disk", ENOSPC) ? -1 : __real_fsync(descriptor);
}

WRAP(int, mkdir, (const char *path, mode_t mode)) {
    return fails("disk", ENOSPC) ? -1 : __real_mkdir(path, mode);
}

WRAP(int, rename, (const char *from, const char *to)) {
    return fails("disk", ENOSPC) ? -1 : __real_rename(from, to);
}

WRAP(int, renameat2,
     (int from_folder, const char *from, int to_folder, const char *to, int flags)) {
    return fails("disk", ENOSPC) ? -1 : __real_renameat2(from_folder, from, to_folder, to, flags);
}

WRAP(int, linkat, (int from_folder, const char *from, int to_folder, const char *to, int flags)) {
    return fails("disk", ENOSPC) ? -1 : __real_linkat(from_folder, from, to_folder, to, flags);
}

WRAP(int, pthread_create,
     (pthread_t * thread, const pthread_attr_t *attributes, void *(*body)(void *),
      void *argument)) {
    return fault_is_due("thread") ? EAGAIN
                                  : __real_pthread_create(thread, attributes, body, argument);
}

/* On a slow CPU a few small files repay the GPU's start, so `auto` can be tested on those. */
WRAP(int, clock_gettime, (clockid_t clock, struct timespec *time)) {
    static atomic_long calls;
    if (clock != CLOCK_PROCESS_CPUTIME_ID || !machine_is("slow-cpu"))
        return __real_clock_gettime(clock, time);
    *time = (struct timespec){.tv_sec = 1000 * ++calls};
    return 0;
}

/* A slow disk has also been read, whatever the page cache holds. */
WRAP(int, getrusage, (int who, struct rusage *usage)) {
    static atomic_long blocks;
    const int result = __real_getrusage(who, usage);
    usage->ru_inblock += machine_is("slow-disk") ? ++blocks : 0;
    return result;
}

/* A quick exit must not escape the check for leaks. */
WRAP(void, _exit, (int status)) {
#ifdef __SANITIZE_ADDRESS__
    __lsan_do_leak_check();
#endif
    __real__exit(status);
}
