#include "storage/output.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "core/io_wait.h"
#include "storage/attributes.h"
#include "storage/draft.h"
#include "storage/system.h"

/* A small file takes one write, and a larger one's bytes are still in the cache for theirs. */
enum { PENDING_BYTES = 256 << 10 };

enum destination { TO_NEW_FILE, TO_EXISTING_FILE, TO_DEVICE, TO_STANDARD_OUTPUT };

struct open_output {
    enum destination destination;
    char *link_target; /* where the path is a link to a file */
    struct buffer pending;
    uint64_t size, digest; /* of what the draft holds; the digest only for hooks */
    uint8_t start[MAX_REWRITTEN_BYTES];
    bool has_draft;
    struct draft draft;
};

static const char *final_path(const struct output *output) {
    return output->open->link_target ? output->open->link_target : output->path;
}

static bool is_stream(const struct open_output *open) {
    return open->destination == TO_DEVICE || open->destination == TO_STANDARD_OUTPUT;
}

bool examine_output(const char *path, struct stat *status, bool *is_link) {
    if (is_standard_stream(path) || lstat(path, status) != 0)
        return false;
    struct stat target;
    *is_link = S_ISLNK(status->st_mode);
    if (*is_link && stat(path, &target) == 0)
        *status = target;
    return true;
}

static bool find_destination(const struct output *output, cuimg_error *error) {
    struct open_output *open = output->open;
    struct stat existing, standard;
    bool is_link;
    open->destination = is_standard_stream(output->path) ? TO_STANDARD_OUTPUT : TO_NEW_FILE;
    if (output->seen_absent || !examine_output(output->path, &existing, &is_link) ||
        S_ISLNK(existing.st_mode))
        return true;
    if (output->in_tree && !S_ISREG(existing.st_mode))
        return (S_ISFIFO(existing.st_mode) && !is_link) ||
               fail(error, CUIMG_ERROR_IO, "the output is not a file, and was left as it is");
    if (is_link && !output->in_tree && fstat(STDOUT_FILENO, &standard) == 0 &&
        same_file(&standard, &existing))
        open->destination = TO_STANDARD_OUTPUT;
    else
        open->destination = S_ISREG(existing.st_mode) ? TO_EXISTING_FILE : TO_DEVICE;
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
    open->size = open->digest = 0;
    open->has_draft = false;
    output->open = open;
    return find_destination(output, error) && buffer_reserve(&open->pending, PENDING_BYTES, error);
}

static bool open_draft(const struct output *output, cuimg_error *error) {
    struct open_output *open = output->open;
    const mode_t mode = open->destination == TO_EXISTING_FILE ? S_IRUSR | S_IWUSR : DEFFILEMODE;
    open->has_draft = draft_open(&open->draft, final_path(output), mode);
    if (!open->has_draft && errno == ENOENT && output->in_tree) {
        char parent[PATH_MAX];
        parent_of(output->path, parent);
        if (!create_directories(parent, error))
            return false;
        open->has_draft = draft_open(&open->draft, final_path(output), mode);
    }
    return open->has_draft || fail_errno(error, "cannot write");
}

static bool write_to_draft(const struct output *output, struct bytes bytes, cuimg_error *error) {
    struct open_output *open = output->open;
    for (size_t i = 0; i < bytes.size && open->size + i < sizeof open->start; i++)
        open->start[open->size + i] = bytes.data[i];
    open->size += bytes.size;
    /* The digest brings a piece into the cache, where the write then finds it. */
    const size_t most = output->hooks ? PENDING_BYTES : bytes.size;
    for (size_t done = 0; done < bytes.size; done += most) {
        const size_t left = bytes.size - done;
        const struct bytes piece = {bytes.data + done, left < most ? left : most};
        if (output->hooks)
            open->digest = digest_bytes(open->digest, piece.data, piece.size);
        if (!write_fully(open->draft.descriptor, piece))
            return fail_errno(error, "cannot write");
    }
    return true;
}

static bool flush_to_draft(const struct output *output, cuimg_error *error) {
    struct open_output *open = output->open;
    const struct bytes pending = buffer_bytes(&open->pending);
    open->pending.size = 0;
    return (open->has_draft || open_draft(output, error)) && write_to_draft(output, pending, error);
}

static bool take_bytes(struct sink *sink, const void *data, size_t size, cuimg_error *error) {
    struct output *output = (struct output *)sink;
    if (!begin(output, error))
        return false;
    struct open_output *open = output->open;
    /* A stream cannot take bytes back, so it gets none before they are known to be good. */
    if (is_stream(open) || open->pending.size + size <= PENDING_BYTES)
        return buffer_append(&open->pending, data, size, error);
    struct io_span span;
    io_span_begin(&span, output->timing, "write");
    bool ok = flush_to_draft(output, error);
    if (ok && size < PENDING_BYTES / 2)
        ok = buffer_append(&open->pending, data, size, error);
    else if (ok)
        ok = write_to_draft(output, (struct bytes){data, size}, error);
    io_span_end(&span);
    return ok;
}

static bool rewrite_start(struct sink *sink, const void *data, size_t size, cuimg_error *error) {
    const struct output *output = (struct output *)sink;
    struct open_output *open = output->open;
    if (open->size == 0) {
        memcpy(open->pending.data, data, size);
        return true;
    }
    if (!flush_to_draft(output, error))
        return false;
    if (output->hooks)
        open->digest = digest_with_new_start(open->digest, open->size, open->start, data, size);
    return (lseek(open->draft.descriptor, 0, SEEK_SET) == 0 &&
            write_fully(open->draft.descriptor, (struct bytes){data, size})) ||
           fail_errno(error, "cannot write");
}

struct output output_to(const char *path, enum replacement replacement, struct timing *timing) {
    struct stat status;
    bool is_link;
    const bool replaces = replacement != REPLACE_NOTHING && examine_output(path, &status, &is_link);
    return (struct output){.sink = {take_bytes, rewrite_start},
                           .path = path,
                           .replacement = replacement,
                           .timing = timing,
                           .replaces = replaces ? stamp_of(&status) : NO_STAMP};
}

static bool send_to_stream(const struct output *output, cuimg_error *error) {
    const bool is_device = output->open->destination == TO_DEVICE;
    const int descriptor =
        is_device ? open(output->path, O_WRONLY | O_NOCTTY | O_CLOEXEC) : STDOUT_FILENO;
    const bool ok =
        (descriptor >= 0 && write_fully(descriptor, buffer_bytes(&output->open->pending))) ||
        fail_errno(error, "cannot write");
    if (is_device && descriptor >= 0)
        close(descriptor);
    return ok;
}

static bool refuse_to_replace(const struct output *output, cuimg_error *error) {
    const bool was_asked = output->replacement != REPLACE_NOTHING;
    return fail_with_remedy(error, was_asked ? CUIMG_REMEDY_NONE : CUIMG_REMEDY_OVERWRITE,
                            CUIMG_ERROR_IO, "the output %s, and was left as it is",
                            output->replaces == NO_STAMP ? "exists" : "was changed meanwhile");
}

static bool may_replace(const struct output *output, const struct stat *old) {
    return output->replaces == NO_STAMP ? S_ISREG(old->st_mode) && old->st_size == 0
                                        : stamp_of(old) == output->replaces;
}

/* `old` is NULL if nothing is in the way. */
static bool give_name(const struct output *output, const struct stat *old) {
    struct draft *draft = &output->open->draft;
    const char *path = final_path(output);
    if (old ? draft_replace(draft, path, old) : draft_publish(draft, path))
        return true;
    /* A copy that is cut short must not cost the only copy of a picture. */
    const bool at_risk = old && output->replacement == REPLACE_INPUT;
    return lacks_rename() && !at_risk && draft_copy(draft, path, old);
}

static bool publish(const struct output *output, cuimg_error *error) {
    struct open_output *open = output->open;
    const char *path = final_path(output);
    struct stat status;
    const struct stat *old = !output->seen_absent && lstat(path, &status) == 0 ? &status : NULL;
    if (old && !may_replace(output, old))
        return refuse_to_replace(output, error);
    if (old && S_ISREG(old->st_mode) &&
        !inherit_attributes(open->draft.descriptor, path, old, error))
        return false;
    if (output->replacement == REPLACE_INPUT && fsync(open->draft.descriptor) != 0)
        return fail_errno(error, "cannot write");
    if (output->hooks && !output->hooks->before(output->hooks, open->size, open->digest, error))
        return false;
    if (give_name(output, old))
        return true;
    if (lacks_rename())
        return fail(error, CUIMG_ERROR_IO,
                    "the file system cannot rename, so the file cannot be replaced safely");
    return errno == EEXIST ? refuse_to_replace(output, error) : fail_errno(error, "cannot write");
}

static void call_after_hook(const struct output *output) {
    const int descriptor = output->open->draft.descriptor;
    struct stat status;
    if ((descriptor >= 0 ? fstat(descriptor, &status) : stat(output->path, &status)) == 0 &&
        (uint64_t)status.st_size == output->open->size)
        output->hooks->after(output->hooks, &status);
}

bool output_commit(struct output *output, cuimg_error *error) {
    struct io_span span;
    io_span_begin(&span, output->timing, "write");
    bool ok = begin(output, error);
    if (ok && is_stream(output->open))
        ok = send_to_stream(output, error);
    else if (ok)
        ok = flush_to_draft(output, error) && publish(output, error);
    if (ok && output->hooks && !is_stream(output->open))
        call_after_hook(output);
    output_discard(output);
    io_span_end(&span);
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
