#include "run/batch/batch.h"

#include <string.h>
#include <unistd.h>

#include "run/batch/leftovers.h"
#include "run/batch/survey.h"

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

static bool needs_no_extension(const char *output) {
    struct stat status, standard;
    return is_standard_stream(output) ||
           (stat(output, &status) == 0 &&
            (!S_ISREG(status.st_mode) ||
             (fstat(STDOUT_FILENO, &standard) == 0 && same_file(&status, &standard))));
}

static bool check_file_output(const struct batch_request *request, cuimg_error *error) {
    return request->format || format_of_path(request->output) ||
           needs_no_extension(request->output) ||
           fail_with_remedy(error, CUIMG_REMEDY_FORMAT, CUIMG_ERROR_USAGE,
                            "%.400s: the extension names no format that cuimg writes (%s); change "
                            "it, or end a directory's name with /",
                            request->output, format_names());
}

static bool choose_destination(struct batch *batch, cuimg_error *error) {
    const struct batch_request *request = batch->request;
    const char *output = request->output;
    if (!*output || strlen(output) >= PATH_MAX - sizeof "/" RECORD_NAME)
        return fail(error, CUIMG_ERROR_USAGE, "OUTPUT is %s", *output ? "too long" : "empty");
    batch->to_directory = has_several_inputs(request) || ends_with_slash(output) ||
                          (!is_standard_stream(output) && is_directory(output));
    return batch->to_directory ? check_directory_output(request, error)
                               : check_file_output(request, error);
}

bool batch_plan(struct batch *batch, const struct batch_request *request,
                struct walk_watcher *watcher, struct pool *pool, cuimg_error *error) {
    *batch = (struct batch){.request = request};
    if (!choose_destination(batch, error))
        return false;
    batch->listing = list_images_watched(
        request->inputs, request->input_count, request->input_count - request->listed_count,
        batch->to_directory ? request->output : NULL, watcher, pool, error);
    if (!batch->listing)
        return false;
    batch->count = listing_count(batch->listing);
    if (batch->to_directory && !record_look(&batch->record, request->output, request->recipe,
                                            request->format, request->overwrite, error))
        return false;
    return survey_files(batch, pool, error);
}

void batch_free(struct batch *batch) {
    listing_free(batch->listing);
    free(batch->states);
    record_free(&batch->record);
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
    if (!batch->to_directory || !any_input_exists(batch))
        return true;
    if (!create_directories(batch->request->output, error)) {
        error_prefix(error, "%s", batch->request->output);
        return false;
    }
    if (!record_claim(&batch->record, batch->request->output, error))
        return false;
    if (batch->outputs_may_exist && (batch->request->resume || batch->request->overwrite))
        remove_leftovers(batch);
    return record_write(&batch->record, batch->outputs_may_exist, error);
}

void batch_paths(const struct batch *batch, int64_t index, struct file_paths *paths) {
    const struct batch_request *request = batch->request;
    paths->relative = listing_path(batch->listing, index, paths->input);
    char *end = stpcpy(paths->output, request->output);
    if (!batch->to_directory)
        return;
    end = stpcpy(stpcpy(end, ends_with_slash(request->output) ? "" : "/"), paths->relative);
    if (!request->format)
        return;
    if (has_image_extension(paths->relative))
        end = strrchr(paths->output, '.');
    stpcpy(stpcpy(end, "."), request->format->name);
}
