#include "core/input.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { PIPE_READ_BYTES = 64 << 10 };

bool read_up_to(int descriptor, uint8_t *to, size_t most, size_t *size, cuimg_error *error) {
    for (*size = 0; *size < most;) {
        const ssize_t count = read(descriptor, to + *size, most - *size);
        if (count == 0)
            break;
        if (count > 0)
            *size += (size_t)count;
        else if (errno != EINTR)
            return fail_errno(error, "cannot read");
    }
    return true;
}

bool read_examined(int descriptor, const struct stat *status, struct buffer *contents,
                   cuimg_error *error) {
    /* Files of the kernel's own claim to be empty. */
    const bool size_is_known = S_ISREG(status->st_mode) && status->st_size > 0;
    const size_t piece = size_is_known ? (size_t)status->st_size : PIPE_READ_BYTES;
    size_t size;
    contents->size = 0;
    do {
        if (!buffer_reserve(contents, piece, error) ||
            !read_up_to(descriptor, contents->data + contents->size, piece, &size, error))
            return false;
        contents->size += size;
    } while (!size_is_known && size == piece);
    return true;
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
