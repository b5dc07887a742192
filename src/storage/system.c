#include "storage/system.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

const char *descriptor_path(int descriptor, char path[DESCRIPTOR_PATH_BYTES]) {
    snprintf(path, DESCRIPTOR_PATH_BYTES, DESCRIPTORS "/%u", (unsigned)descriptor);
    return path;
}

int open_regular_file(const char *path, struct stat *status, cuimg_error *error) {
    const int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (descriptor < 0) {
        error_from_errno(error, "cannot open");
        return -1;
    }
    if (fstat(descriptor, status) != 0)
        error_from_errno(error, "cannot read");
    else if (!S_ISREG(status->st_mode))
        error_set(error, CUIMG_ERROR_IO, "cannot read: not a regular file");
    else
        return descriptor;
    close(descriptor);
    return -1;
}

void prefetch_file(const char *path) {
    /* The kernel cuts each request to the device's read-ahead, which by default is one piece. */
    enum { PIECE_BYTES = 128 << 10, MOST_BYTES = 16 << 20 };
    struct stat status;
    /* Opening a pipe would set its writer going. */
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return;
    const int descriptor = open_regular_file(path, &status, &(cuimg_error){0});
    if (descriptor < 0)
        return;
    for (off_t at = 0; at < status.st_size && at < MOST_BYTES; at += PIECE_BYTES)
        posix_fadvise(descriptor, at, PIECE_BYTES, POSIX_FADV_WILLNEED);
    close(descriptor);
}

bool write_fully(int descriptor, struct bytes bytes) {
    while (bytes.size > 0) {
        const ssize_t count = write(descriptor, bytes.data, bytes.size);
        if (count >= 0)
            bytes = (struct bytes){bytes.data + count, bytes.size - (size_t)count};
        else if (errno != EINTR)
            return false;
    }
    return true;
}

bool copy_rest(int from, int to) {
    uint8_t piece[64 << 10];
    for (ssize_t count; (count = read(from, piece, sizeof piece)) != 0;)
        if (count > 0 ? !write_fully(to, (struct bytes){piece, (size_t)count}) : errno != EINTR)
            return false;
    return true;
}

bool lacks_rename(void) {
    return errno == ENOSYS || errno == EOPNOTSUPP;
}

bool rename_without_replacing(const char *from, const char *to) {
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0)
        return true;
    if (errno != EINVAL && !lacks_rename())
        return false;
    /* NFS takes no flags, but has links. */
    if (link(from, to) == 0) {
        unlink(from);
        return true;
    }
    /* A mounted bucket has neither, which leaves looking first. */
    if (errno == EEXIST || faccessat(AT_FDCWD, to, F_OK, AT_SYMLINK_NOFOLLOW) == 0) {
        errno = EEXIST;
        return false;
    }
    return rename(from, to) == 0;
}
