#include "core/input.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "core/resources.h"
#include "kernels/common/arithmetic.h"

/* A file that is read at once, since a look at its header would save nothing that matters. */
enum { SMALL_FILE_BYTES = 16 << 20, HEAD_BYTES = 64 << 10, HEAD_GROWTH = 4 };
enum { DIGESTED_PIECE_BYTES = 256 << 10, MIN_SHARE_BYTES = 256 << 10, MIN_SHARES = 4 };

struct input input_of_memory(struct bytes bytes) {
    return (struct input){.loaded = bytes, .size = bytes.size, .descriptor = -1};
}

/* Stops short only at the end of the file. */
static bool load_up_to(struct input *input, uint64_t size, cuimg_error *error) {
    struct buffer *buffer = input->buffer;
    while (buffer->size < size) {
        if (buffer->size == buffer->capacity && !buffer_reserve(buffer, HEAD_BYTES, error))
            return false;
        const size_t end = size < buffer->capacity ? size : buffer->capacity;
        const size_t wanted = end - buffer->size;
        const bool in_pieces = input->add_to_digest && wanted > DIGESTED_PIECE_BYTES;
        uint8_t *piece = buffer->data + buffer->size;
        const ssize_t count =
            read(input->descriptor, piece, in_pieces ? DIGESTED_PIECE_BYTES : wanted);
        if (count > 0 && input->add_to_digest)
            input->digest = input->add_to_digest(input->digest, piece, (size_t)count);
        if (count == 0)
            break;
        if (count > 0)
            buffer->size += (size_t)count;
        else if (errno != EINTR)
            return fail_errno(error, "cannot read");
    }
    input->loaded = buffer_bytes(buffer);
    return true;
}

static void note_end(struct input *input) {
    input->size = input->loaded.size;
    input_close(input);
}

/* One that never ends is refused before the system ends the process. */
static bool load_to_end_of_pipe(struct input *input, cuimg_error *error) {
    for (uint64_t size = input->loaded.size; input->loaded.size == size;) {
        size += size / 2;
        if (!check_memory("reading on", size, error) || !load_up_to(input, size, error))
            return false;
    }
    return true;
}

struct shared_read {
    const struct input *input;
    uint64_t first, size, shares;
    atomic_bool failed;
};

static void read_share(void *context, int64_t index, int slot) {
    struct shared_read *job = context;
    const uint64_t first = job->first + job->size * (uint64_t)index / job->shares;
    const uint64_t end = job->first + job->size * ((uint64_t)index + 1) / job->shares;
    if (!input_read_at(job->input, first, job->input->buffer->data + first, end - first,
                       &(cuimg_error){0}))
        job->failed = true;
}

/* Most of a read's time goes to faulting the buffer in, which threads do side by side. After a
 * failure nothing is loaded, and the plain read meets it again. */
static void load_on_all_threads(struct input *input) {
    struct buffer *buffer = input->buffer;
    const uint64_t size = input->size - buffer->size;
    const int64_t shares = min64(pool_threads(input->pool), (int64_t)size / MIN_SHARE_BYTES);
    if (shares < MIN_SHARES || lseek(input->descriptor, 0, SEEK_CUR) != (off_t)buffer->size)
        return;
    struct shared_read job = {input, buffer->size, size, (uint64_t)shares, false};
    pool_for(input->pool, shares, read_share, &job);
    if (job.failed || lseek(input->descriptor, (off_t)size, SEEK_CUR) < 0)
        return;
    if (input->add_to_digest)
        input->digest = input->add_to_digest(input->digest, buffer->data + buffer->size, size);
    buffer->size += size;
}

static bool load_to_end_of_file(struct input *input, cuimg_error *error) {
    if (!buffer_reserve(input->buffer, input->size - input->buffer->size, error))
        return false;
    load_on_all_threads(input);
    return load_up_to(input, input->size, error);
}

bool input_load(struct input *input, cuimg_error *error) {
    if (input_is_loaded(input))
        return true;
    const bool ok = input_is_long_pipe(input) ? load_to_end_of_pipe(input, error)
                                              : load_to_end_of_file(input, error);
    if (ok)
        note_end(input);
    return ok;
}

bool input_load_more(struct input *input, cuimg_error *error) {
    const uint64_t size = (uint64_t)input->loaded.size * HEAD_GROWTH;
    if (size < input->size && !load_up_to(input, size, error))
        return false;
    /* Near the end, or the file has shrunk. */
    return (size > 0 && input->loaded.size == size) || input_load(input, error);
}

static bool load_start_of_pipe(struct input *input, cuimg_error *error) {
    if (!load_up_to(input, SMALL_FILE_BYTES, error))
        return false;
    if (input->loaded.size < SMALL_FILE_BYTES)
        note_end(input);
    return true;
}

static bool load_head(struct input *input, cuimg_error *error) {
    if (fstat(input->descriptor, &input->status) != 0)
        return fail_errno(error, "cannot read");
    input->size = S_ISREG(input->status.st_mode) ? (uint64_t)input->status.st_size : 0;
    /* A pipe has no size, and some files of the kernel's claim none. */
    if (input->size == 0)
        return load_start_of_pipe(input, error);
    /* Standard input may stand in the middle of a file. */
    const bool in_pieces =
        input->size > SMALL_FILE_BYTES && lseek(input->descriptor, 0, SEEK_CUR) == 0;
    return in_pieces ? load_up_to(input, HEAD_BYTES, error) : input_load(input, error);
}

bool input_open(struct input *input, const char *path, struct buffer *buffer, cuimg_error *error) {
    return input_open_digested(input, path, buffer, NULL, NULL, error);
}

bool input_open_digested(struct input *input, const char *path, struct buffer *buffer,
                         digester *add_to_digest, struct pool *pool, cuimg_error *error) {
    *input = (struct input){.descriptor = path ? open(path, O_RDONLY | O_CLOEXEC)
                                               : fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0),
                            .buffer = buffer,
                            .name = path,
                            .pool = pool,
                            .add_to_digest = add_to_digest};
    buffer->size = 0;
    if (input->descriptor < 0)
        return fail_errno(error, "cannot open");
    if (load_head(input, error))
        return true;
    input_close(input);
    return false;
}

void input_close(struct input *input) {
    if (input->descriptor >= 0)
        close(input->descriptor);
    input->descriptor = -1;
}

bool input_read_at(const struct input *input, uint64_t offset, void *to, size_t size,
                   cuimg_error *error) {
    if (offset > input->size || size > input->size - offset)
        return fail(error, CUIMG_ERROR_CORRUPT, "truncated: the file ends too soon");
    if (offset + size <= input->loaded.size) {
        memcpy(to, input->loaded.data + offset, size);
        return true;
    }
    for (size_t done = 0; done < size;) {
        const ssize_t count = pread(input->descriptor, (uint8_t *)to + done, size - done,
                                    (off_t)(input->start + offset + done));
        if (count > 0)
            done += (size_t)count;
        else if (count == 0)
            return fail(error, CUIMG_ERROR_CORRUPT, "truncated: the file shrank while it was read");
        else if (errno != EINTR)
            return fail_errno(error, "cannot read");
    }
    return true;
}

bool read_file(const char *path, struct buffer *contents, cuimg_error *error) {
    struct input input;
    const bool ok = input_open(&input, path, contents, error) && input_load(&input, error);
    input_close(&input);
    return ok;
}
