#include "core/input.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PIPE_READ_BYTES = 64 << 10 };

bool read_descriptor(int descriptor, struct buffer *contents, cuimg_error *error) {
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return fail_errno(error, "cannot read");
    contents->size = 0;
    /* The spare byte lets the read that finds the end do so without growing the buffer. */
    if (!buffer_reserve(contents, (size_t)status.st_size + 1, error))
        return false;
    for (;;) {
        if (contents->size == contents->capacity &&
            !buffer_reserve(contents, PIPE_READ_BYTES, error))
            return false;
        const ssize_t count =
            read(descriptor, contents->data + contents->size, contents->capacity - contents->size);
        if (count == 0)
            return true;
        if (count > 0)
            contents->size += (size_t)count;
        else if (errno != EINTR)
            return fail_errno(error, "cannot read");
    }
}

bool read_file(const char *path, struct buffer *contents, cuimg_error *error) {
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return fail_errno(error, "cannot open");
    const bool ok = read_descriptor(descriptor, contents, error);
    close(descriptor);
    return ok;
}
