#include "run/batch/batch.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "run/batch/headers.h"
#include "run/batch/inspection.h"
#include "run/batch/leftovers.h"
#include "run/batch/own_outputs.h"
#include "run/batch/paths.h"
#include "run/record/files.h"

static bool ends_with_slash(const char *path) {
    return *last_component(path) == '\0';
}

static bool exists(const char *path) {
    return is_standard_stream(path) || access(path, F_OK) == 0;
}

static int count_archives(const struct batch_request *request) {
    int count = 0;
    for (int i = 0; i < request->input_count; i++)
        count += archive_extension(request->inputs[i]) && !is_directory(request->inputs[i]);
    return count;
}

static bool has_several_inputs(const struct batch_request *request) {
    if (request->list || request->input_count != 1 || count_archives(request) > 0)
        return true;
    const char *input = request->inputs[0];
    /* In `cuimg smooth phtoos out`, what is wrong is the input and not the output's extension. */
    if (!exists(input))
        return !exists(request->output) && !strchr(last_component(request->output), '.');
    return !is_standard_stream(input) && is_directory(input);
}

static bool check_named_inputs(const struct batch_request *request, cuimg_error *error) {
    for (int i = 0; i < request->input_count; i++)
        if (is_standard_stream(request->inputs[i]))
            return fail(error, CUIMG_ERROR_USAGE,
                        "standard input has no name to give an output; it must be the only "
                        "input, and OUTPUT a file or -");
    return true;
}

static bool check_archive_output(const struct batch_request *request, cuimg_error *error) {
    if (strcasecmp(archive_extension(request->output), ".tar") != 0)
        return fail(error, CUIMG_ERROR_USAGE,
                    "%.400s: the only archives that cuimg writes are plain .tar files",
                    request->output);
    return request->shard.count == 1 ||
           fail(error, CUIMG_ERROR_USAGE,
                "%.400s: shards cannot share one archive; make OUTPUT a directory",
                request->output);
}

static bool check_directory_output(const struct batch_request *request, cuimg_error *error) {
    const char *output = request->output;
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
    const bool is_folder =
        ends_with_slash(output) || (!is_standard_stream(output) && is_directory(output));
    batch->to_archive = !is_folder && archive_extension(output);
    batch->to_directory = !batch->to_archive && (is_folder || has_several_inputs(request));
    batch->takes_parts = batch->to_directory || batch->to_archive || !is_stream(output);
    if (!batch->to_directory && !batch->to_archive)
        return check_file_output(request, error);
    return check_named_inputs(request, error) &&
           (batch->to_archive ? check_archive_output : check_directory_output)(request, error);
}

/* A single output gets a record beside it only if it is to be resumed. Tiles and pages always do,
 * since a kill leaves some of them. */
static bool open_record(struct batch *batch, cuimg_error *error) {
    const struct batch_request *request = batch->request;
    char parent[PATH_MAX];
    parent_of(request->output, parent);
    const bool is_wanted = request->resume || (may_have_parts(batch) && !batch->to_archive);
    if (!batch->to_directory &&
        (!is_wanted || (!batch->to_archive && is_standard_stream(request->inputs[0])) ||
         is_stream(request->output) || !is_directory(parent)))
        return true;
    batch->record = record_open(batch->to_directory ? request->output : parent, request->recipe,
                                request->format, request->overwrite, error);
    return batch->record;
}

static bool list(struct batch *batch, struct pool *pool, cuimg_error *error) {
    const struct batch_request *request = batch->request;
    const bool is_tree = batch->to_directory || batch->to_archive;
    struct walk_options options = {.selection = request->selection,
                                   .excluded = is_tree ? request->output : NULL,
                                   .listed_count = request->listed_count,
                                   .archives = ARCHIVES_IN_ORDER};
    if (batch->to_directory)
        options.repack = count_archives(request) > 1 ? REPACK_ALL : REPACK_LISTED;
    options.selection.others = batch->to_archive || (is_tree && request->selection.others);
    batch->listing = list_inputs(request->inputs, request->input_count, &options, pool, error);
    if (!batch->listing || !drop_own_outputs(batch, error))
        return false;
    batch->count = batch->input_count = listing_count(batch->listing);
    return true;
}

bool batch_plan(struct batch *batch, const struct batch_request *request, struct pool *pool,
                cuimg_error *error) {
    *batch = (struct batch){.request = request};
    if (request->input_count > 0)
        snprintf(batch->first_input, sizeof batch->first_input, "%s%s", request->inputs[0],
                 is_directory(request->inputs[0]) ? "/" : "");
    return choose_destination(batch, error) && open_record(batch, error) &&
           list(batch, pool, error) && read_headers(batch, pool, error) &&
           inspect_outputs(batch, pool, error);
}

void batch_end(struct batch *batch) {
    record_close(batch->record);
    batch->record = NULL;
}

void batch_free(struct batch *batch) {
    listing_free(batch->listing);
    for (int64_t i = 0; batch->failures && i < batch->input_count; i++)
        free(batch->failures[i]);
    free((void *)batch->failures);
    for (int64_t i = 0; batch->transforms && i < batch->input_count; i++)
        buffer_free(&batch->transforms[i]);
    free(batch->transforms);
    free(batch->first_results);
    names_free(&batch->suffixes);
    free(batch->states);
    free(batch->stamps);
    names_free(&batch->leftovers);
    batch_end(batch);
}

static bool any_input_exists(const struct batch *batch) {
    struct file_paths paths;
    for (int64_t i = 0; i < batch->count; i++) {
        batch_paths(batch, i, &paths);
        if (exists(paths.input))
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
