#include "run/batch/inspection.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "core/chunked_loop.h"
#include "run/batch/leftovers.h"
#include "run/batch/side_files.h"
#include "run/record/verdict.h"

/* States that a file has only during the inspection. */
enum {
    FILE_TO_JUDGE = FILE_IN_PLACE + 1,
    FILE_LINK_TO_JUDGE,
    /* These stop the run. */
    FILE_BLOCKED, /* the output holds data that may not be replaced */
    FILE_CHANGED_OTHERWISE,
};

/* So that an index fits 32 bits, and a table of twice as many too. */
static const int64_t MAX_FILES = INT32_MAX;

struct inspection {
    struct batch *batch;
    struct identities identities;
    uint64_t *input_stamps; /* set, like batch->stamps, where outputs may exist */
    bool needs_input_keys;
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
static int state_of_existing(const struct batch *batch, const struct stat *input,
                             const struct stat *output, bool is_link) {
    const struct batch_request *request = batch->request;
    const int if_asked = request->overwrite ? FILE_OCCUPIED : FILE_BLOCKED;
    /* A pipe or a device is written to only where it is OUTPUT itself. */
    if (!S_ISREG(output->st_mode))
        return batch->to_directory || S_ISLNK(output->st_mode) ? if_asked : FILE_OCCUPIED;
    if (output->st_size == 0)
        return FILE_OCCUPIED;
    if (input && same_file(input, output))
        return request->overwrite ? FILE_IN_PLACE : FILE_BLOCKED;
    if (request->resume && batch->record)
        return is_link ? FILE_LINK_TO_JUDGE : FILE_TO_JUDGE;
    return if_asked;
}

static void look_at_file(void *context, int64_t index) {
    const struct inspection *work = context;
    const struct batch *batch = work->batch;
    struct file_paths paths;
    batch_paths(batch, index, &paths);
    struct stat input, output;
    bool is_link;
    const bool has_input = work->needs_input_keys && examine_input(paths.input, &input);
    const bool has_output = batch->stamps && examine_output(paths.output, &output, &is_link);
    work->identities.inputs[index] = has_input ? identity_key(&input) : 0;
    work->identities.outputs[index] =
        has_output && S_ISREG(output.st_mode) ? identity_key(&output) : 0;
    const bool is_own = shard_holds(batch->request->shard, paths.relative);
    batch->states[index] = is_own ? FILE_NEW : FILE_OF_OTHER_SHARD;
    if (!is_own || !has_output)
        return;
    batch->states[index] =
        (uint8_t)state_of_existing(batch, has_input ? &input : NULL, &output, is_link);
    batch->stamps[index] = stamp_of(&output);
    work->input_stamps[index] = has_input && S_ISREG(input.st_mode) ? stamp_of(&input) : NO_STAMP;
}

static bool needs_verdict(int state) {
    return state == FILE_IN_PLACE || state == FILE_TO_JUDGE || state == FILE_LINK_TO_JUDGE;
}

static int state_in_place(const struct batch *batch, int64_t index, const struct sighting *file) {
    const enum verdict verdict = judge_in_place(batch->record, file, !batch->request->resume);
    if (verdict == VERDICT_UP_TO_DATE)
        return FILE_UP_TO_DATE;
    /* It will fail, and even if it can be read by then, it will not be replaced. */
    if (verdict == VERDICT_UNREADABLE)
        batch->stamps[index] = NO_STAMP;
    return verdict == VERDICT_OTHER_RECIPE ? FILE_CHANGED_OTHERWISE : FILE_IN_PLACE;
}

static int state_elsewhere(const struct batch *batch, const struct sighting *file) {
    const enum verdict verdict = judge_output(batch->record, file);
    if (verdict == VERDICT_UP_TO_DATE)
        return FILE_UP_TO_DATE;
    if (verdict == VERDICT_TO_MAKE || batch->request->overwrite)
        return FILE_OCCUPIED;
    return !file->is_link && is_cut_copy(batch, file->output) ? FILE_CUT_COPY : FILE_BLOCKED;
}

static void judge_file(void *context, int64_t index) {
    const struct inspection *work = context;
    const struct batch *batch = work->batch;
    const int state = batch->states[index];
    if (!needs_verdict(state))
        return;
    struct file_paths paths;
    batch_paths(batch, index, &paths);
    const struct sighting file = {paths.input,
                                  paths.output,
                                  paths.name,
                                  paths.key,
                                  work->input_stamps[index],
                                  batch->stamps[index],
                                  state == FILE_LINK_TO_JUDGE};
    batch->states[index] = (uint8_t)(state == FILE_IN_PLACE ? state_in_place(batch, index, &file)
                                                            : state_elsewhere(batch, &file));
}

/* Reads as much of the records as the verdicts need, which may be nothing. */
static bool judge_files(struct inspection *work, struct pool *pool, cuimg_error *error) {
    const struct batch *batch = work->batch;
    struct record *record = batch->record;
    bool is_read = false, in_place = false;
    struct file_paths paths;
    for (int64_t i = 0; record && i < batch->count; i++) {
        if (!needs_verdict(batch->states[i]))
            continue;
        if (!is_read && !record_read(record, error))
            return false;
        is_read = true;
        in_place |= batch->states[i] == FILE_IN_PLACE;
        batch_paths(batch, i, &paths);
        if ((batch->states[i] == FILE_IN_PLACE || !table_next(&record->table, paths.name, NULL)) &&
            !record_read_around(record, paths.name, error))
            return false;
    }
    if (!is_read)
        return true;
    if (in_place && batch->request->resume && record->reader.damage.status != CUIMG_OK)
        return fail(error, CUIMG_ERROR_USAGE,
                    "%.800s, so it is not known which files were already changed",
                    record->reader.damage.message);
    if (!prepare_verdicts(record, error))
        return false;
    pool_for_chunked(pool, batch->count, judge_file, work);
    return true;
}

static bool refuse(const struct batch *batch, int64_t first, int64_t count, cuimg_error *error) {
    struct file_paths paths;
    batch_paths(batch, first, &paths);
    char others[64] = "";
    if (count > 1)
        snprintf(others, sizeof others, " and %lld more outputs", (long long)count - 1);
    if (batch->states[first] == FILE_CHANGED_OTHERWISE)
        return fail(error, CUIMG_ERROR_USAGE,
                    "%.700s%s %s already changed in place, with other steps or options; only a run "
                    "that does not resume changes such files again",
                    paths.output, others, count > 1 ? "were" : "was");
    const char *exist = count > 1 ? "exist" : "exists";
    const bool in_place = same_place(paths.input, paths.output);
    if (!in_place && batch->request->resume && batch->record)
        return fail_with_remedy(error, CUIMG_REMEDY_RESUME_OVERWRITE, CUIMG_ERROR_USAGE,
                                "%.400s%s already %s, and no batch record shows that cuimg made "
                                "%s, as it is now, from %.400s",
                                paths.output, others, exist, count > 1 ? "the first" : "it",
                                paths.input);
    const bool has_record = batch->record && record_exists(batch->record);
    const cuimg_remedy remedy = has_record ? CUIMG_REMEDY_RESUME : CUIMG_REMEDY_OVERWRITE;
    return fail_with_remedy(error, in_place ? CUIMG_REMEDY_IN_PLACE : remedy, CUIMG_ERROR_USAGE,
                            "%.700s%s already %s", paths.output, others, exist);
}

static bool count_pending(struct batch *batch, cuimg_error *error) {
    int64_t first = 0, alike = 0;
    for (int64_t i = 0; i < batch->count; i++) {
        batch->pending += is_pending(batch, i);
        if (batch->states[i] >= FILE_BLOCKED && alike == 0)
            first = i;
        alike += batch->states[i] >= FILE_BLOCKED && batch->states[i] == batch->states[first];
    }
    return alike == 0 || refuse(batch, first, alike, error);
}

static bool inspect(struct inspection *work, struct pool *pool, cuimg_error *error) {
    struct batch *batch = work->batch;
    const struct batch_request *request = batch->request;
    const size_t count = (size_t)batch->count;
    /* The usual run, into a new directory, thus needs no system call for any file. */
    const bool outputs_may_exist = !batch->to_directory || !is_empty_or_absent(request->output);
    if (outputs_may_exist) {
        batch->stamps = allocate_zeroed(count, sizeof *batch->stamps, error);
        work->input_stamps = allocate(count, sizeof *work->input_stamps, error);
        if (!batch->stamps || !work->input_stamps)
            return false;
    }
    work->needs_input_keys =
        outputs_may_exist || (request->report && access(request->report, F_OK) == 0);
    pool_for_chunked(pool, batch->count, look_at_file, work);
    const bool clears_up =
        outputs_may_exist && batch->record && (request->resume || request->overwrite);
    return (!outputs_may_exist || check_identities(batch, &work->identities, error)) &&
           check_side_files(batch, &work->identities, error) &&
           (!clears_up || find_leftovers(batch, error)) && judge_files(work, pool, error) &&
           count_pending(batch, error);
}

bool inspect_outputs(struct batch *batch, struct pool *pool, cuimg_error *error) {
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
    struct inspection work = {.batch = batch, .identities = {keys, keys + count}};
    const bool ok = inspect(&work, pool, error);
    free(work.input_stamps);
    free(keys);
    return ok;
}
