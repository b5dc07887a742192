#include "run/batch/batch.h"

#include <string.h>
#include <unistd.h>

#include "run/batch/inspection.h"
#include "run/batch/leftovers.h"
#include "run/record/files.h"

static bool ends_with_slash(const char *path) {
    return *last_component(path) == '\0';
}

static bool exists(const char *path) {
    return is_standard_stream(path) || access(path, F_OK) == 0;
}

static bool has_several_inputs(const struct batch_request *request) {
    if (request->list || request->input_count != 1)
        return true;
    const char *input = request->inputs[0];
    /* In `cuimg smooth phtoos out`, what is wrong is the input and not the output's extension. */
    if (!exists(input))
        return !exists(request->output) && !strchr(last_component(request->output), '.');
    return !is_standard_stream(input) && is_directory(input);
}

static bool check_directory_output(const struct batch_request *request, cuimg_error *error) {
    const char *output = request->output;
    for (int i = 0; i < request->input_count; i++)
        if (is_standard_stream(request->inputs[i]))
            return fail(error, CUIMG_ERROR_USAGE,
                        "standard input has no name to give an output; it must be the only "
                        "input, and OUTPUT a file or -");
    if (!is_standard_stream(output) && is_directory(output))
        return true;
    if (!exists(output) && (ends_with_slash(output) || !has_image_extension(output)))
        return true;
    return fail(error, CUIMG_ERROR_USAGE,
                "%.400s: several inputs, or a directory of them, need a directory as OUTPUT",
                output);
}

static bool is_stream(const char *output) {
    struct stat status, standard;
    return is_standard_stream(output) ||
           (stat(output, &status) == 0 &&
            (!S_ISREG(status.st_mode) ||
             (fstat(STDOUT_FILENO, &standard) == 0 && same_file(&status, &standard))));
}

static bool check_file_output(const struct batch_request *request, cuimg_error *error) {
    return request->format || format_of_path(request->output) || is_stream(request->output) ||
           fail_with_remedy(error, CUIMG_REMEDY_FORMAT, CUIMG_ERROR_USAGE,
                            "%.400s: the extension names no format that cuimg writes (%s); change "
                            "it, or end a directory's name with /",
                            request->output, format_names());
}

static bool choose_destination(struct batch *batch, cuimg_error *error) {
    const struct batch_request *request = batch->request;
    const char *output = request->output;
    if (!*output || strlen(output) >= PATH_MAX - RECORD_PATH_BYTES)
        return fail(error, CUIMG_ERROR_USAGE, "OUTPUT is %s", *output ? "too long" : "empty");
    batch->to_directory = has_several_inputs(request) || ends_with_slash(output) ||
                          (!is_standard_stream(output) && is_directory(output));
    return batch->to_directory ? check_directory_output(request, error)
                               : check_file_output(request, error);
}

/* A single file gets a record beside it only if it is to be resumed. */
static bool open_record(struct batch *batch, cuimg_error *error) {
    const struct batch_request *request = batch->request;
    char parent[PATH_MAX];
    parent_of(request->output, parent);
    if (!batch->to_directory && (!request->resume || is_standard_stream(request->inputs[0]) ||
                                 is_stream(request->output) || !is_directory(parent)))
        return true;
    batch->record = record_open(batch->to_directory ? request->output : parent, request->recipe,
                                request->format, request->overwrite, error);
    return batch->record;
}

bool batch_plan(struct batch *batch, const struct batch_request *request,
                struct walk_watcher *watcher, struct pool *pool, cuimg_error *error) {
    *batch = (struct batch){.request = request};
    if (!choose_destination(batch, error) || !open_record(batch, error))
        return false;
    batch->listing = list_images_watched(
        request->inputs, request->input_count, request->input_count - request->listed_count,
        batch->to_directory ? request->output : NULL, watcher, pool, error);
    if (!batch->listing)
        return false;
    batch->count = listing_count(batch->listing);
    return inspect_outputs(batch, pool, error);
}

void batch_end(struct batch *batch) {
    record_close(batch->record);
    batch->record = NULL;
}

void batch_free(struct batch *batch) {
    listing_free(batch->listing);
    free(batch->states);
    free(batch->stamps);
    names_free(&batch->leftovers);
    batch_end(batch);
}

static bool any_input_exists(const struct batch *batch) {
    char path[PATH_MAX];
    for (int64_t i = 0; i < batch->count; i++) {
        listing_path(batch->listing, i, path);
        if (exists(path))
            return true;
    }
    return false;
}

bool batch_begin(struct batch *batch, cuimg_error *error) {
    if (!batch->record || !any_input_exists(batch))
        return true;
    if (batch->to_directory && !create_directories(batch->request->output, error)) {
        error_prefix(error, "%s", batch->request->output);
        return false;
    }
    if (batch->to_directory && !record_claim(batch->record, error))
        return false;
    remove_leftovers(batch);
    return record_begin(batch->record, error);
}

void batch_paths(const struct batch *batch, int64_t index, struct file_paths *paths) {
    const struct batch_request *request = batch->request;
    paths->relative = listing_path(batch->listing, index, paths->input);
    paths->key = hash_path(paths->relative);
    char *end = stpcpy(paths->output, request->output);
    if (!batch->to_directory) {
        paths->name = last_component(paths->output);
        return;
    }
    paths->name = end = stpcpy(end, ends_with_slash(request->output) ? "" : "/");
    end = stpcpy(end, paths->relative);
    const struct format *format =
        request->format ? request->format : replacement_format(paths->relative);
    if (!format)
        return;
    if (has_image_extension(paths->relative))
        end = strrchr(paths->output, '.');
    stpcpy(stpcpy(end, "."), format->name);
}
