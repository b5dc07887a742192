#include "run/batch/side_files.h"

#include <string.h>

struct side_file {
    const char *path; /* or NULL */
    const char *role;
    bool written;
};

/* Number `index` of the arguments that the chain has room for, if it names a file. */
static const char *file_argument(const struct chain *chain, int index) {
    const struct step *step = &chain->steps[index / MAX_PARAMS];
    return step->kind->params[index % MAX_PARAMS].type == PARAM_FILE
               ? step->args[index % MAX_PARAMS].text
               : NULL;
}

enum { REPORT, RECORD, LIST, FIRST_OF_STEPS };

static struct side_file side_file(const struct batch *batch, int index) {
    const struct batch_request *request = batch->request;
    struct side_file file = {.written = index < LIST};
    if (index >= FIRST_OF_STEPS) {
        file.path = file_argument(request->recipe->chain, index - FIRST_OF_STEPS);
        file.role = "a step's file";
    } else if (index == RECORD) {
        file.path = batch->record ? batch->record->path : NULL;
        file.role = "the batch record";
    } else {
        file.path = index == REPORT ? request->report : request->list;
        file.role = index == REPORT ? "the report" : "the list of inputs";
    }
    struct stat status;
    if (file.path && (is_standard_stream(file.path) ||
                      (stat(file.path, &status) == 0 && !S_ISREG(status.st_mode))))
        file.path = NULL;
    return file;
}

static bool refuse(const struct side_file *file, const char *other_role, cuimg_error *error) {
    return fail(error, CUIMG_ERROR_USAGE, "%.400s would be both %s and %s", file->path, file->role,
                other_role);
}

/* A file that exists is known by its key, and one that does not by its name. */
static bool is_side_file(const struct side_file *file, uint32_t file_key, const char *path,
                         uint32_t path_key) {
    const bool may_be = file_key ? path_key == file_key
                                 : strcmp(last_component(path), last_component(file->path)) == 0;
    return may_be && (is_standard_stream(path) ? file_key != 0 : same_place(file->path, path));
}

static bool check_against_images(const struct batch *batch, const struct identities *identities,
                                 const struct side_file *file, cuimg_error *error) {
    struct stat status;
    const uint32_t key = stat(file->path, &status) == 0 ? identity_key(&status) : 0;
    struct file_paths paths;
    for (int64_t i = 0; i < batch->count; i++) {
        if (key != 0 && identities->inputs[i] != key && identities->outputs[i] != key)
            continue;
        batch_paths(batch, i, &paths);
        if (file->written && is_side_file(file, key, paths.input, identities->inputs[i]))
            return refuse(file, "an input", error);
        if (is_side_file(file, key, paths.output, identities->outputs[i]))
            return refuse(file, "an output", error);
    }
    return true;
}

bool check_side_files(const struct batch *batch, const struct identities *identities,
                      cuimg_error *error) {
    const int count = FIRST_OF_STEPS + batch->request->recipe->chain->count * MAX_PARAMS;
    for (int i = 0; i < count; i++) {
        const struct side_file file = side_file(batch, i);
        if (!file.path)
            continue;
        for (int j = i + 1; file.written && j < count; j++) {
            const struct side_file other = side_file(batch, j);
            if (other.path && same_place(file.path, other.path))
                return refuse(&file, other.role, error);
        }
        if (!check_against_images(batch, identities, &file, error))
            return false;
    }
    return true;
}
