#include "run/batch/output_file.h"

#include <stdio.h>
#include <string.h>

/* Whether a run in place gives the file another name, as a.png becomes a.jpg. */
static bool is_renamed_in_place(const struct batch *batch, int64_t index,
                                const struct file_paths *paths) {
    if (!batch->request->overwrite || !batch->to_directory || !is_file_for_file(batch, index) ||
        strcmp(paths->name, paths->relative) == 0)
        return false;
    char root[PATH_MAX];
    snprintf(root, sizeof root, "%.*s.", (int)(paths->relative - paths->input), paths->input);
    return same_place(root, batch->request->output);
}

bool output_file_begin(struct output_file *file, const struct batch *batch, int64_t index,
                       cuimg_error *error) {
    struct file_paths paths;
    batch_paths(batch, index, &paths);
    const char *origin = origin_path(batch, &paths);
    *file = (struct output_file){.paths =
                                     allocate(strlen(origin) + strlen(paths.output) + 2, 1, error)};
    if (!file->paths)
        return false;
    char *path = stpcpy(file->paths, origin) + 1;
    stpcpy(path, paths.output);
    /* What may be replaced was settled by the plan, however long ago that is. */
    const enum file_state state = batch->states[index];
    file->output = output_to(path, REPLACE_NOTHING, batch->request->recipe->timing);
    file->output.in_tree = batch->to_directory;
    file->output.seen_absent = state == FILE_NEW;
    file->output.replacement = state == FILE_IN_PLACE ? REPLACE_INPUT : REPLACE_FILE;
    file->output.replaces = batch->stamps ? batch->stamps[index] : NO_STAMP;
    if (!batch->record)
        return true;
    file->note = record_note(batch->record, file->paths, path + (paths.name - paths.output),
                             paths.key, state == FILE_IN_PLACE);
    file->note.beside_input = is_renamed_in_place(batch, index, &paths) ? path : NULL;
    file->output.hooks = &file->note.hooks;
    const int64_t input = input_of(batch, index);
    if (packed_with(batch, input).end == 0) {
        const struct range parts = results_of(batch, input);
        file->note.entry.part = suffix_of(batch, index);
        file->note.entry.parts = (uint64_t)(parts.end - parts.first);
    }
    return true;
}

bool output_file_commit(struct output_file *file, struct fingerprint input, cuimg_error *error) {
    file->note.entry.input = input;
    return output_commit(&file->output, error);
}

void output_file_free(struct output_file *file) {
    output_discard(&file->output);
    free(file->paths);
}
