#include "storage/blob.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "core/path.h"
#include "storage/fingerprint.h"
#include "storage/system.h"

enum { PIECE_BYTES = 64 << 10 };

/* Not /tmp, which is often memory. */
static const char *temporary_directory(void) {
    const char *directory = secure_getenv("TMPDIR");
    return directory && *directory ? directory : "/var/tmp";
}

/* The file stands in for memory, and no input or output is to blame for the lack of it. */
static bool fail_to_store(cuimg_error *error) {
    error_from_errno(error, "cannot write a temporary file, for which TMPDIR names the place");
    error_prefix(error, "%s", temporary_directory());
    error->status = CUIMG_ERROR_MEMORY;
    return false;
}

static bool store(struct blob *blob, struct bytes bytes, cuimg_error *error) {
    if (blob->descriptor < 0) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/cuimg-XXXXXX", temporary_directory());
        blob->descriptor = mkostemp(path, O_CLOEXEC);
        if (blob->descriptor >= 0)
            unlink(path);
    }
    blob->stored += bytes.size;
    return (blob->descriptor >= 0 && write_fully(blob->descriptor, bytes)) || fail_to_store(error);
}

static bool store_rest(struct blob *blob, cuimg_error *error) {
    const struct bytes rest = buffer_bytes(&blob->rest);
    blob->rest.size = 0;
    return store(blob, rest, error);
}

static bool append(struct sink *sink, const void *data, size_t size, cuimg_error *error) {
    struct blob *blob = (struct blob *)sink;
    if (blob->rest.size + size <= (blob->descriptor < 0 ? BLOB_MEMORY_BYTES : PIECE_BYTES))
        return buffer_append(&blob->rest, data, size, error);
    return store_rest(blob, error) && store(blob, (struct bytes){data, size}, error);
}

static bool rewrite_start(struct sink *sink, const void *data, size_t size, cuimg_error *error) {
    struct blob *blob = (struct blob *)sink;
    if (blob->descriptor < 0) {
        memcpy(blob->rest.data, data, size);
        return true;
    }
    return pwrite(blob->descriptor, data, size, 0) == (ssize_t)size || fail_to_store(error);
}

struct blob empty_blob(void) {
    return (struct blob){.sink = {append, rewrite_start}, .descriptor = -1};
}

void blob_free(struct blob *blob) {
    if (blob->descriptor >= 0)
        close(blob->descriptor);
    buffer_free(&blob->rest);
    *blob = empty_blob();
}

static struct input stored_part(const struct blob *blob) {
    return (struct input){
        .descriptor = blob->descriptor, .start = blob->start, .size = blob->stored};
}

static bool load_start(const struct blob *blob, struct buffer *to, size_t size,
                       cuimg_error *error) {
    const struct input file = stored_part(blob);
    if (size > 0 &&
        !(buffer_reserve(to, size, error) && input_read_at(&file, 0, to->data, size, error)))
        return false;
    to->size = size;
    return true;
}

bool blob_take(struct blob *blob, int descriptor, uint64_t start, uint64_t size,
               cuimg_error *error) {
    blob->descriptor = descriptor;
    blob->start = start;
    blob->stored = size;
    if (size > BLOB_MEMORY_BYTES)
        return true;
    struct buffer all = {0};
    const bool ok = load_start(blob, &all, size, error);
    blob_free(blob);
    blob->rest = all;
    return ok;
}

bool blob_copy(const struct blob *blob, uint64_t offset, uint64_t size, struct sink *to,
               cuimg_error *error) {
    const struct input file = stored_part(blob);
    const uint64_t end = offset + size, stored_end = end < blob->stored ? end : blob->stored;
    uint8_t piece[PIECE_BYTES];
    while (offset < stored_end) {
        const size_t count =
            stored_end - offset < sizeof piece ? stored_end - offset : sizeof piece;
        if (!input_read_at(&file, offset, piece, count, error) ||
            !sink_write(to, piece, count, error))
            return false;
        offset += count;
    }
    return offset == end ||
           sink_write(to, blob->rest.data + (offset - blob->stored), end - offset, error);
}

bool blob_digest(const struct blob *blob, uint64_t *digest, cuimg_error *error) {
    struct digest_sink sink = digest_sink(NULL);
    const bool ok = blob_copy(blob, 0, blob_size(blob), &sink.sink, error);
    *digest = sink.digest;
    return ok;
}

bool blob_open(struct blob *blob, struct input *input, struct buffer *buffer, cuimg_error *error) {
    buffer->size = 0;
    const bool in_memory = blob->descriptor < 0;
    if (in_memory ? !buffer_append(buffer, blob->rest.data, blob->rest.size, error)
                  : !store_rest(blob, error) || !load_start(blob, buffer, PIECE_BYTES, error))
        return false;
    *input = input_of_memory(buffer_bytes(buffer));
    if (in_memory)
        return true;
    input->start = blob->start;
    input->size = blob->stored;
    input->buffer = buffer;
    input->descriptor = fcntl(blob->descriptor, F_DUPFD_CLOEXEC, 0);
    if (input->descriptor < 0)
        return fail_errno(error, "cannot read");
    lseek(input->descriptor, (off_t)(blob->start + PIECE_BYTES), SEEK_SET);
    return true;
}
