#include "run/batch/leftovers.h"

#include <dirent.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "storage/draft.h"
#include "storage/names.h"

static void list_drafts(const char *path, struct names *drafts) {
    DIR *directory = opendir(path);
    if (!directory)
        return;
    uint64_t hash;
    cuimg_error ignored;
    for (const struct dirent *entry; (entry = readdir(directory));)
        if (is_draft_name(entry->d_name, &hash))
            names_add(drafts, entry->d_name, &ignored);
    closedir(directory);
}

static void remove_drafts_of(const char *output, const char *directory,
                             const struct names *drafts) {
    for (int64_t i = 0; i < names_count(drafts); i++) {
        uint64_t hash;
        char path[PATH_MAX];
        if (is_draft_name(name_at(drafts, i), &hash) && hash == hash_path(last_component(output)) &&
            snprintf(path, sizeof path, "%s/%s", directory, name_at(drafts, i)) < PATH_MAX)
            unlink(path);
    }
}

void remove_leftovers(const struct batch *batch) {
    char listed[PATH_MAX] = "", directory[PATH_MAX];
    struct names drafts = {0};
    struct file_paths paths;
    for (int64_t i = 0; i < batch->count; i++) {
        if (batch->states[i] == FILE_OF_OTHER_SHARD)
            continue;
        batch_paths(batch, i, &paths);
        parent_of(paths.output, directory);
        if (strcmp(directory, listed) != 0) {
            names_free(&drafts);
            list_drafts(directory, &drafts);
            stpcpy(listed, directory);
        }
        remove_drafts_of(paths.output, directory, &drafts);
    }
    /* Any shard may be writing the record just now, unless there is only one. */
    if (batch->request->shard.count == 1) {
        names_free(&drafts);
        list_drafts(batch->request->output, &drafts);
        remove_drafts_of(RECORD_NAME, batch->request->output, &drafts);
    }
    names_free(&drafts);
}
