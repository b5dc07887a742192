#include "run/batch/leftovers.h"

#include <dirent.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "run/batch/paths.h"
#include "storage/draft.h"

/* `prefix` is empty, or ends in a slash. */
static bool list_drafts(struct names *drafts, const char *prefix, cuimg_error *error) {
    DIR *directory = opendir(*prefix ? prefix : ".");
    if (!directory)
        return true;
    bool ok = true;
    char path[PATH_MAX];
    for (const struct dirent *entry; ok && (entry = readdir(directory));)
        if (is_draft_name(entry->d_name) &&
            snprintf(path, sizeof path, "%s%s", prefix, entry->d_name) < PATH_MAX)
            ok = names_add(drafts, path, error);
    closedir(directory);
    return ok;
}

bool find_leftovers(struct batch *batch, cuimg_error *error) {
    struct name_set listed = {0};
    struct file_paths paths;
    bool ok = true;
    for (int64_t i = 0; ok && i < batch->count; i++) {
        if (batch->states[i] == FILE_OF_OTHER_SHARD)
            continue;
        batch_paths(batch, i, &paths);
        paths.output[last_component(paths.output) - paths.output] = '\0';
        ok = name_set_has(&listed, paths.output) ||
             (name_set_add(&listed, paths.output, error) &&
              list_drafts(&batch->leftovers, paths.output, error));
    }
    name_set_free(&listed);
    names_sort(&batch->leftovers);
    return ok;
}

static struct range drafts_of(const struct names *drafts, const char *output) {
    char start[PATH_MAX];
    const size_t length = draft_path_start(output, start);
    const int64_t first = names_find(drafts, start);
    int64_t end = first;
    while (end < names_count(drafts) && strncmp(name_at(drafts, end), start, length) == 0)
        end++;
    return (struct range){first, end};
}

static bool is_proper_start(const char *part_path, const char *whole_path) {
    FILE *part = fopen(part_path, "re"), *whole = fopen(whole_path, "re");
    bool is_start = false;
    for (int byte; part && whole && (byte = getc_unlocked(whole)) != EOF;)
        if (byte != getc_unlocked(part)) {
            is_start = feof(part);
            break;
        }
    if (part)
        fclose(part);
    if (whole)
        fclose(whole);
    return is_start;
}

bool is_cut_copy(const struct batch *batch, const char *output) {
    const struct range drafts = drafts_of(&batch->leftovers, output);
    for (int64_t i = drafts.first; drafts.end - drafts.first > 1 && i < drafts.end; i++)
        if (is_proper_start(output, name_at(&batch->leftovers, i)))
            return true;
    return false;
}

static uint64_t stamp_at(const char *path) {
    struct stat status;
    bool is_link;
    return examine_output(path, &status, &is_link) ? stamp_of(&status) : NO_STAMP;
}

void remove_leftovers(const struct batch *batch) {
    struct file_paths paths;
    for (int64_t i = 0; names_count(&batch->leftovers) > 0 && i < batch->count; i++) {
        if (batch->states[i] == FILE_OF_OTHER_SHARD || !has_own_file(batch, i))
            continue;
        batch_paths(batch, i, &paths);
        const struct range drafts = drafts_of(&batch->leftovers, paths.output);
        if (drafts.first == drafts.end)
            continue;
        const bool is_as_planned = stamp_at(paths.output) == batch->stamps[i];
        /* Without its drafts, nothing would show any more what it is. */
        if (is_as_planned && batch->states[i] == FILE_CUT_COPY)
            unlink(paths.output);
        for (int64_t at = drafts.first; at < drafts.end; at++)
            unlink(name_at(&batch->leftovers, at));
        /* A draft may be a second link to the output, whose stamp then changes as it goes. */
        if (is_as_planned)
            batch->stamps[i] = stamp_at(paths.output);
    }
}
