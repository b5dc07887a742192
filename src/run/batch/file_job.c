#include "run/batch/file_job.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "core/input.h"

static enum replacement replacement_of(const struct batch *batch, enum file_state state) {
    const struct batch_request *request = batch->request;
    if (state == FILE_IN_PLACE)
        return REPLACE_INPUT;
    const bool redone =
        state == FILE_OCCUPIED && request->resume && batch->record.state != RECORD_ABSENT;
    return request->overwrite || redone ? REPLACE_FILE : REPLACE_NOTHING;
}

struct file_job *file_job_create(const struct batch *batch, int64_t index,
                                 const struct file_paths *paths, struct timing *timing,
                                 cuimg_error *error) {
    const size_t names_size = strlen(paths->input) + strlen(paths->output) + 2;
    struct file_job *file = allocate_zeroed(1, sizeof *file + names_size, error);
    if (!file)
        return NULL;
    char *output = stpcpy(file->input, paths->input) + 1;
    stpcpy(output, paths->output);
    const enum file_state state = batch->states[index];
    file->index = index;
    file->output = output_to(output, replacement_of(batch, state), timing);
    file->output.creates_parents = batch->to_directory;
    file->output.seen_absent = state == FILE_NEW;
    file->job.sink = &file->output.sink;
    file->job.format = batch->request->format ? batch->request->format : format_of_path(output);
    return file;
}

void file_job_free(struct file_job *file) {
    output_discard(&file->output);
    buffer_free(&file->piped);
    free(file);
}

bool file_job_put_off(struct file_job *file, struct rounds *rounds, uint64_t bytes_needed) {
    file->put_off = !file->is_piped && rounds_put_off(rounds, file->index, bytes_needed);
    return file->put_off;
}

static bool read_named(struct file_job *file, struct buffer *buffer, struct rounds *rounds) {
    struct stat status;
    const bool regular = stat(file->input, &status) == 0 && S_ISREG(status.st_mode);
    file->is_piped = is_standard_stream(file->input) || !regular;
    return !(regular && file_job_put_off(file, rounds, (uint64_t)status.st_size)) &&
           read_file(unless_standard(file->input), file->is_piped ? &file->piped : buffer,
                     &file->job.error);
}

bool file_job_load(struct file_job *file, struct buffer *buffer, struct rounds *rounds) {
    struct span span;
    span_begin(&span, file->output.timing, "read");
    const bool ok = file->is_piped || read_named(file, buffer, rounds);
    span_end(&span);
    file->job.input = buffer_bytes(file->is_piped ? &file->piped : buffer);
    return ok;
}
