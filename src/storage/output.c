#include "storage/output.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "storage/draft.h"

/* A small file takes one write, and a larger one's bytes are still in the cache for theirs. */
enum { PENDING_BYTES = 256 << 10 };

enum destination { TO_NEW_FILE, TO_EXISTING_FILE, TO_DEVICE, TO_STANDARD_OUTPUT };

struct open_output {
    enum destination destination;
    struct stat existing;
    char *link_target; /* where the path is a link to a file */
    struct buffer pending;
    bool has_draft;
    struct draft draft;
};

static const char *final_path(const struct output *output) {
    return output->open->link_target ? output->open->link_target : output->path;
}

static bool is_stream(const struct open_output *open) {
    return open->destination == TO_DEVICE || open->destination == TO_STANDARD_OUTPUT;
}

static bool find_destination(const struct output *output, cuimg_error *error) {
    struct open_output *open = output->open;
    open->destination = is_standard_stream(output->path) ? TO_STANDARD_OUTPUT : TO_NEW_FILE;
    if (is_stream(open) || output->seen_absent || lstat(output->path, &open->existing) != 0)
        return true;
    const bool is_link = S_ISLNK(open->existing.st_mode);
    if (is_link && stat(output->path, &open->existing) != 0)
        return true;
    struct stat standard;
    if (is_link && fstat(STDOUT_FILENO, &standard) == 0 && same_file(&standard, &open->existing))
        open->destination = TO_STANDARD_OUTPUT;
    else
        open->destination = S_ISREG(open->existing.st_mode) ? TO_EXISTING_FILE : TO_DEVICE;
    if (is_link && open->destination == TO_EXISTING_FILE) {
        open->link_target = realpath(output->path, NULL);
        return open->link_target || fail_errno(error, "cannot write");
    }
    return true;
}

static bool begin(struct output *output, cuimg_error *error) {
    if (output->open)
        return true;
    struct open_output *open = allocate(1, sizeof *open, error);
    if (!open)
        return false;
    open->link_target = NULL;
    open->pending = (struct buffer){0};
    open->has_draft = false;
    output->open = open;
    return find_destination(output, error) && buffer_reserve(&open->pending, PENDING_BYTES, error);
}

static bool write_fully(int descriptor, struct bytes bytes, cuimg_error *error) {
    while (bytes.size > 0) {
        const ssize_t count = write(descriptor, bytes.data, bytes.size);
        if (count >= 0)
            bytes = (struct bytes){bytes.data + count, bytes.size - (size_t)count};
        else if (errno != EINTR)
            return fail_errno(error, "cannot write");
    }
    return true;
}

/* Only root may give a file away. Where the group cannot be kept either, the new group must not
 * gain what the old one was allowed. */
static void inherit_permissions(int descriptor, const struct stat *existing) {
    mode_t mode = existing->st_mode & ACCESSPERMS;
    if (fchown(descriptor, existing->st_uid, existing->st_gid) != 0 &&
        fchown(descriptor, (uid_t)-1, existing->st_gid) != 0)
        mode &= ~(mode_t)S_IRWXG | (mode & S_IRWXO) << 3;
    fchmod(descriptor, mode);
}

static bool open_draft(const struct output *output, cuimg_error *error) {
    struct open_output *open = output->open;
    const bool replaces = open->destination == TO_EXISTING_FILE;
    const mode_t mode = replaces ? S_IRUSR | S_IWUSR : DEFFILEMODE;
    open->has_draft = draft_open(&open->draft, final_path(output), mode);
    if (!open->has_draft && errno == ENOENT && output->creates_parents) {
        char parent[PATH_MAX];
        parent_of(output->path, parent);
        if (!create_directories(parent, error))
            return false;
        open->has_draft = draft_open(&open->draft, final_path(output), mode);
    }
    if (!open->has_draft)
        return fail_errno(error, "cannot write");
    if (replaces)
        inherit_permissions(open->draft.descriptor, &open->existing);
    return true;
}

static bool flush_to_draft(const struct output *output, cuimg_error *error) {
    struct open_output *open = output->open;
    const struct bytes pending = buffer_bytes(&open->pending);
    open->pending.size = 0;
    return (open->has_draft || open_draft(output, error)) &&
           write_fully(open->draft.descriptor, pending, error);
}

static bool take_bytes(struct sink *sink, const void *data, size_t size, cuimg_error *error) {
    struct output *output = (struct output *)sink;
    if (!begin(output, error))
        return false;
    struct open_output *open = output->open;
    /* A stream cannot take bytes back, so it gets none before they are known to be good. */
    if (is_stream(open) || open->pending.size + size <= PENDING_BYTES)
        return buffer_append(&open->pending, data, size, error);
    struct span span;
    span_begin(&span, output->timing, "write");
    bool ok = flush_to_draft(output, error);
    if (ok && size < PENDING_BYTES / 2)
        ok = buffer_append(&open->pending, data, size, error);
    else if (ok)
        ok = write_fully(open->draft.descriptor, (struct bytes){data, size}, error);
    span_end(&span);
    return ok;
}

struct output output_to(const char *path, enum replacement replacement, struct timing *timing) {
    return (struct output){
        .sink = {take_bytes}, .path = path, .replacement = replacement, .timing = timing};
}

static bool send_to_stream(const struct output *output, cuimg_error *error) {
    const struct bytes bytes = buffer_bytes(&output->open->pending);
    if (output->open->destination == TO_STANDARD_OUTPUT)
        return write_fully(STDOUT_FILENO, bytes, error);
    const int descriptor = open(output->path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
    if (descriptor < 0)
        return fail_errno(error, "cannot write");
    const bool ok = write_fully(descriptor, bytes, error);
    close(descriptor);
    return ok;
}

static bool is_empty_file(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size == 0;
}

static bool publish(const struct output *output, cuimg_error *error) {
    struct open_output *open = output->open;
    const char *path = final_path(output);
    const bool may_replace = output->replacement != REPLACE_NOTHING;
    if (output->replacement == REPLACE_INPUT && fsync(open->draft.descriptor) != 0)
        return fail_errno(error, "cannot write");
    if (draft_publish(&open->draft, path, may_replace && open->destination == TO_EXISTING_FILE))
        return true;
    if (errno != EEXIST)
        return fail_errno(error, "cannot write");
    if (!may_replace && !is_empty_file(path))
        return fail(error, CUIMG_ERROR_IO, "the output exists, and was left as it is");
    return draft_publish(&open->draft, path, true) || fail_errno(error, "cannot write");
}

bool output_commit(struct output *output, cuimg_error *error) {
    struct span span;
    span_begin(&span, output->timing, "write");
    bool ok = begin(output, error);
    if (ok && is_stream(output->open))
        ok = send_to_stream(output, error);
    else if (ok)
        ok = flush_to_draft(output, error) && publish(output, error);
    output_discard(output);
    span_end(&span);
    return ok;
}

void output_discard(struct output *output) {
    struct open_output *open = output->open;
    if (!open)
        return;
    if (open->has_draft)
        draft_close(&open->draft);
    buffer_free(&open->pending);
    free(open->link_target);
    free(open);
    output->open = NULL;
}
