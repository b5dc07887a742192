#include "core/input.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { PIPE_READ_BYTES = 64 << 10 };

bool read_examined(int descriptor, const struct stat *status, struct buffer *contents,
                   cuimg_error *error) {
    contents->size = 0;
    /* The spare byte lets one read both take a file and show that it ends there. */
    if (!buffer_reserve(contents, (size_t)status->st_size + 1, error))
        return false;
    for (;;) {
        if (contents->size == contents->capacity &&
            !buffer_reserve(contents, PIPE_READ_BYTES, error))
            return false;
        const ssize_t count =
            read(descriptor, contents->data + contents->size, contents->capacity - contents->size);
        if (count < 0 && errno != EINTR)
            return fail_errno(error, "cannot read");
        if (count > 0)
            contents->size += (size_t)count;
        if (count == 0 ||
            (count > 0 && S_ISREG(status->st_mode) && contents->size == (size_t)status->st_size))
            return true;
    }
}

bool read_descriptor(int descriptor, struct buffer *contents, cuimg_error *error) {
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return fail_errno(error, "cannot read");
    return read_examined(descriptor, &status, contents, error);
}

bool read_file(const char *path, struct buffer *contents, cuimg_error *error) {
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return fail_errno(error, "cannot open");
    const bool ok = read_descriptor(descriptor, contents, error);
    close(descriptor);
    return ok;
}
