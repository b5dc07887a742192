#include "run/batch/survey.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "core/chunked_loop.h"
#include "run/batch/side_files.h"

/* A state that stops the run: the output holds data that may not be replaced. */
enum { FILE_BLOCKED = FILE_IN_PLACE + 1 };

/* So that an index fits 32 bits, and a table of twice as many too. */
static const int64_t MAX_FILES = INT32_MAX;

struct survey_work {
    struct batch *batch;
    struct identities identities;
    bool needs_input_keys;
    struct timespec recipe_changed;
};

static bool is_empty_or_absent(const char *path) {
    DIR *directory = opendir(path);
    if (!directory)
        return errno == ENOENT;
    const struct dirent *entry;
    do
        entry = readdir(directory);
    while (entry && (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0));
    closedir(directory);
    return !entry;
}

/* `input` is NULL if it cannot be examined. */
static int state_of_existing(const struct survey_work *work, const struct stat *input,
                             const struct stat *output) {
    const struct batch_request *request = work->batch->request;
    const enum record_state record = work->batch->record.state;
    if (!S_ISLNK(output->st_mode) && (!S_ISREG(output->st_mode) || output->st_size == 0))
        return FILE_OCCUPIED;
    const bool in_place = input && same_file(input, output);
    const bool resumes = request->resume && record != RECORD_ABSENT;
    if (!request->overwrite && (in_place || !resumes))
        return FILE_BLOCKED;
    if (resumes && record == RECORD_MATCHES && input && S_ISREG(output->st_mode) &&
        !is_earlier(output->st_mtim, input->st_mtim) &&
        !is_earlier(output->st_mtim, work->recipe_changed))
        return FILE_UP_TO_DATE;
    return in_place ? FILE_IN_PLACE : FILE_OCCUPIED;
}

/* A link that leads nowhere is described itself. */
static bool examine_output(const char *path, struct stat *status) {
    struct stat target;
    if (is_standard_stream(path) || lstat(path, status) != 0)
        return false;
    if (S_ISLNK(status->st_mode) && stat(path, &target) == 0)
        *status = target;
    return true;
}

static void survey_file(void *context, int64_t index) {
    const struct survey_work *work = context;
    const struct batch *batch = work->batch;
    struct file_paths paths;
    batch_paths(batch, index, &paths);
    struct stat input, output;
    const bool has_input = work->needs_input_keys && examine_input(paths.input, &input);
    const bool has_output = batch->outputs_may_exist && examine_output(paths.output, &output);
    work->identities.inputs[index] = has_input ? identity_key(&input) : 0;
    work->identities.outputs[index] =
        has_output && S_ISREG(output.st_mode) ? identity_key(&output) : 0;
    int state = FILE_OF_OTHER_SHARD;
    if (shard_holds(batch->request->shard, paths.relative))
        state = has_output ? state_of_existing(work, has_input ? &input : NULL, &output) : FILE_NEW;
    batch->states[index] = (uint8_t)state;
}

static bool refuse_blocked(const struct batch *batch, int64_t first, int64_t count,
                           cuimg_error *error) {
    struct file_paths paths;
    batch_paths(batch, first, &paths);
    cuimg_remedy remedy = CUIMG_REMEDY_OVERWRITE;
    if (same_place(paths.input, paths.output))
        remedy = CUIMG_REMEDY_IN_PLACE;
    else if (!batch->request->resume && batch->record.state != RECORD_ABSENT)
        remedy = CUIMG_REMEDY_RESUME;
    if (count == 1)
        return fail_with_remedy(error, remedy, CUIMG_ERROR_USAGE, "%.700s already exists",
                                paths.output);
    return fail_with_remedy(error, remedy, CUIMG_ERROR_USAGE,
                            "%.700s and %lld more outputs already exist", paths.output,
                            (long long)count - 1);
}

static bool count_pending(struct batch *batch, cuimg_error *error) {
    int64_t blocked = 0, first_blocked = 0;
    for (int64_t i = 0; i < batch->count; i++) {
        batch->pending += is_pending(batch, i);
        if (batch->states[i] == FILE_BLOCKED && blocked++ == 0)
            first_blocked = i;
    }
    return blocked == 0 || refuse_blocked(batch, first_blocked, blocked, error);
}

bool survey_files(struct batch *batch, struct pool *pool, cuimg_error *error) {
    const struct batch_request *request = batch->request;
    if (batch->count > MAX_FILES)
        return fail(error, CUIMG_ERROR_USAGE, "a run takes at most %lld files",
                    (long long)MAX_FILES);
    if (!check_output_names(batch, error))
        return false;
    const size_t count = (size_t)batch->count;
    batch->states = allocate(count, 1, error);
    uint32_t *keys = batch->states ? allocate(count, 2 * sizeof *keys, error) : NULL;
    if (!keys)
        return false;
    /* The usual run, into a new directory, thus needs no system call for any file. */
    batch->outputs_may_exist = !batch->to_directory || !is_empty_or_absent(request->output);
    struct survey_work work = {
        .batch = batch,
        .identities = {keys, keys + count},
        .needs_input_keys =
            batch->outputs_may_exist || (request->report && access(request->report, F_OK) == 0),
        .recipe_changed = matrices_changed(request->recipe->chain),
    };
    if (is_earlier(work.recipe_changed, batch->record.changed))
        work.recipe_changed = batch->record.changed;
    pool_for_chunked(pool, batch->count, survey_file, &work);
    const bool ok =
        (!batch->outputs_may_exist || check_identities(batch, &work.identities, error)) &&
        check_side_files(batch, &work.identities, error) && count_pending(batch, error);
    free(keys);
    return ok;
}
