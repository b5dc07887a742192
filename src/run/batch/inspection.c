#include "run/batch/inspection.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "core/chunked_loop.h"
#include "core/interruptible_loop.h"
#include "run/batch/fingerprints.h"
#include "run/batch/leftovers.h"
#include "run/batch/side_files.h"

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
    uint64_t *input_stamps; /* for each input; set, like batch->stamps, where outputs may exist */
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

/* `input` is NULL unless the output may take its place. */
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

/* The other members of an archive are left alone until the first has its state. */
static void look_at_output(const struct inspection *work, int64_t index, const struct stat *input) {
    const struct batch *batch = work->batch;
    work->identities.outputs[index] = 0;
    batch->states[index] = FILE_OF_OTHER_SHARD;
    if (!has_own_file(batch, index))
        return;
    struct file_paths paths;
    batch_paths(batch, index, &paths);
    struct stat output;
    bool is_link;
    const bool has_output = batch->stamps && examine_output(paths.output, &output, &is_link);
    if (has_output && S_ISREG(output.st_mode))
        work->identities.outputs[index] = identity_key(&output);
    if (!shard_holds(batch->request->shard, paths.relative))
        return;
    batch->states[index] = FILE_NEW;
    if (!has_output)
        return;
    input = is_file_for_file(batch, index) ? input : NULL;
    const bool is_own_copy = input && same_file(input, &output) &&
                             listing_is_other(batch->listing, input_of(batch, index));
    batch->states[index] =
        (uint8_t)(is_own_copy ? FILE_UP_TO_DATE
                              : state_of_existing(batch, input, &output, is_link));
    batch->stamps[index] = stamp_of(&output);
}

static void look_at_input(void *context, int64_t input) {
    const struct inspection *work = context;
    const struct batch *batch = work->batch;
    const struct range results = results_of(batch, input);
    const struct listed_archive *archive = listing_archive(batch->listing, input);
    struct file_paths paths;
    batch_paths(batch, results.first, &paths);
    struct stat status;
    const bool exists = work->needs_input_keys && (!archive || archive->first == input) &&
                        examine_input(paths.input, &status);
    for (int64_t index = results.first; index < results.end; index++) {
        work->identities.inputs[index] =
            exists && index == results.first ? identity_key(&status) : 0;
        look_at_output(work, index, exists ? &status : NULL);
    }
    if (!work->input_stamps)
        return;
    if (archive)
        work->input_stamps[input] = member_stamp(&archive->members, input - archive->first);
    else
        work->input_stamps[input] =
            exists && S_ISREG(status.st_mode) ? stamp_of(&status) : NO_STAMP;
}

static bool needs_verdict(int state) {
    return state == FILE_IN_PLACE || state == FILE_TO_JUDGE || state == FILE_LINK_TO_JUDGE;
}

static int state_in_place(const struct batch *batch, int64_t index,
                          const struct existing_output *file) {
    const enum verdict verdict = judge_in_place(batch->record, file, !batch->request->resume);
    if (verdict == VERDICT_UP_TO_DATE)
        return FILE_UP_TO_DATE;
    /* It will fail, and even if it can be read by then, it will not be replaced. */
    if (verdict == VERDICT_UNREADABLE)
        batch->stamps[index] = NO_STAMP;
    return verdict == VERDICT_OTHER_RECIPE ? FILE_CHANGED_OTHERWISE : FILE_IN_PLACE;
}

static int state_elsewhere(const struct batch *batch, const struct existing_output *file) {
    const enum verdict verdict = judge_output(batch->record, file);
    if (verdict == VERDICT_UP_TO_DATE)
        return FILE_UP_TO_DATE;
    if (verdict == VERDICT_TO_MAKE || batch->request->overwrite)
        return FILE_OCCUPIED;
    return !file->is_link && is_cut_copy(batch, file->output) ? FILE_CUT_COPY : FILE_BLOCKED;
}

static void judge_results(void *context, int64_t input, int slot) {
    const struct inspection *work = context;
    const struct batch *batch = work->batch;
    const struct range results = results_of(batch, input);
    struct batch_fingerprint fingerprint = {0};
    for (int64_t index = results.first; index < results.end; index++) {
        const int state = batch->states[index];
        if (!needs_verdict(state))
            continue;
        if (!fingerprint.batch)
            fingerprint = fingerprint_of_input(batch, work->input_stamps, input);
        struct file_paths paths;
        batch_paths(batch, index, &paths);
        const struct existing_output file = {.input = origin_path(batch, &paths),
                                             .output = paths.output,
                                             .name = paths.name,
                                             .key = paths.key,
                                             .fingerprint = &fingerprint.lazy,
                                             .output_stamp = batch->stamps[index],
                                             .is_link = state == FILE_LINK_TO_JUDGE};
        batch->states[index] =
            (uint8_t)(state == FILE_IN_PLACE ? state_in_place(batch, index, &file)
                                             : state_elsewhere(batch, &file));
    }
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
    return prepare_verdicts(record, error) &&
           pool_for_interruptible(pool, batch->input_count, judge_results, work, error);
}

static bool refuse(const struct batch *batch, int64_t first, int64_t count, cuimg_error *error) {
    struct file_paths paths;
    batch_paths(batch, first, &paths);
    char others[64] = "";
    if (count > 1)
        snprintf(others, sizeof others, " and %lld more output%s", (long long)count - 1,
                 count > 2 ? "s" : "");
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
        if (batch->states[i] >= FILE_BLOCKED && alike == 0)
            first = i;
        alike += batch->states[i] >= FILE_BLOCKED && batch->states[i] == batch->states[first];
    }
    if (alike > 0)
        return refuse(batch, first, alike, error);
    for (int64_t i = 0; i < batch->count; i++) {
        if (!has_own_file(batch, i))
            batch->states[i] = batch->states[i - 1];
        batch->pending += is_pending(batch, i);
    }
    return true;
}

static bool inspect(struct inspection *work, struct pool *pool, cuimg_error *error) {
    struct batch *batch = work->batch;
    const struct batch_request *request = batch->request;
    const size_t count = (size_t)batch->count;
    /* The usual run, into a new directory, thus needs no system call for any file. */
    const bool outputs_may_exist = !batch->to_directory || !is_empty_or_absent(request->output);
    if (outputs_may_exist) {
        batch->stamps = allocate_zeroed(count, sizeof *batch->stamps, error);
        work->input_stamps =
            allocate((size_t)batch->input_count, sizeof *work->input_stamps, error);
        if (!batch->stamps || !work->input_stamps)
            return false;
    }
    work->needs_input_keys =
        outputs_may_exist || (request->report && access(request->report, F_OK) == 0);
    pool_for_chunked(pool, batch->input_count, look_at_input, work);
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
