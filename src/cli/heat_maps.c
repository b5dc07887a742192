#include "cli/heat_maps.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/operands.h"

static bool ends_in_slash(const char *path) {
    return path[strlen(path) - 1] == '/';
}

/* Maps go into a directory as a mirror tree; only one of a lone pair can be given a name. */
static bool into_directory(const struct options *options) {
    return names_tree(options->operands[0]) || names_directory(options->diff) ||
           ends_in_slash(options->diff);
}

static bool map_path(const struct options *options, const struct pair *pair,
                     char path[CUIMG_PATH_SIZE], cuimg_error *error) {
    const int length = into_directory(options)
                           ? snprintf(path, CUIMG_PATH_SIZE, "%s%s%.*s.png", options->diff,
                                      ends_in_slash(options->diff) ? "" : "/",
                                      (int)stem_length(pair->name), pair->name)
                           : snprintf(path, CUIMG_PATH_SIZE, "%s", options->diff);
    return length < CUIMG_PATH_SIZE ||
           refuse(error, "the path of a heat map in %s is too long", options->diff);
}

struct file_id {
    uint64_t device, inode;
};

static int compare_ids(const void *a, const void *b) {
    return memcmp(a, b, sizeof(struct file_id));
}

/* Sorted, with zeros for the files that are missing. */
static struct file_id *identify_inputs(const struct pairs *pairs) {
    const size_t count = 2 * (size_t)pairs->count;
    struct file_id *ids = calloc(count, sizeof *ids);
    for (size_t i = 0; ids && i < count; i++) {
        const char *path = pairs->items[i / 2].paths[i % 2];
        struct stat status;
        if (path &&
            (names_standard_stream(path) ? fstat(STDIN_FILENO, &status) : stat(path, &status)) == 0)
            ids[i] = (struct file_id){status.st_dev, status.st_ino};
    }
    if (ids)
        qsort(ids, count, sizeof *ids, compare_ids);
    return ids;
}

static bool check_place(const struct options *options, const char *path,
                        const struct file_id *inputs, size_t input_count, cuimg_error *error) {
    struct stat status;
    if (stat(path, &status) != 0)
        return true;
    /* Opening a pipe waits for a reader, so only one that the user named is written to. */
    if (!S_ISREG(status.st_mode))
        return !into_directory(options) ||
               refuse(error, "%s is not a file, so no heat map can replace it", path);
    const struct file_id id = {status.st_dev, status.st_ino};
    if (bsearch(&id, inputs, input_count, sizeof id, compare_ids))
        return refuse(error, "%s: a heat map would replace this input", path);
    return options->runner.save.overwrite || status.st_size == 0 ||
           refuse(error, "%s exists; --overwrite replaces it", path);
}

/* Such a path leads nowhere now, but may lead to an input once its directories have been made. */
static bool check_way(const char *path, cuimg_error *error) {
    for (const char *up = path; (up = strstr(up, "/..")); up++) {
        char before[CUIMG_PATH_SIZE];
        snprintf(before, sizeof before, "%.*s/", (int)(up - path), path);
        if ((up[3] == '/' || !up[3]) && !names_directory(before))
            return refuse(error, "%s: .. follows a directory that does not exist", path);
    }
    return true;
}

static bool check_destination(const struct options *options, cuimg_error *error) {
    if (!into_directory(options)) {
        const char *extension = options->diff + stem_length(options->diff);
        return (*extension && cuimg_format_named(extension + 1)) ||
               refuse(error, "%s: a heat map's extension must be one of %s", options->diff,
                      cuimg_format_names());
    }
    struct stat maps, input;
    if (stat(options->diff, &maps) != 0)
        return true;
    if (!S_ISDIR(maps.st_mode))
        return refuse(error, "%s: the heat maps of trees need a directory", options->diff);
    for (int side = 0; side < 2; side++)
        if (stat(options->operands[side], &input) == 0 && input.st_dev == maps.st_dev &&
            input.st_ino == maps.st_ino)
            return refuse(error, "%s: the heat maps need a directory of their own", options->diff);
    return true;
}

bool check_heat_maps(const struct options *options, const struct pairs *pairs, cuimg_error *error) {
    if (!check_way(options->diff, error) || !check_destination(options, error))
        return false;
    struct file_id *inputs = identify_inputs(pairs);
    bool ok = inputs || out_of_memory(error);
    /* Pairs of one stem follow each other. */
    char path[CUIMG_PATH_SIZE], previous[CUIMG_PATH_SIZE] = "";
    for (int64_t i = 0; ok && i < pairs->count; i++) {
        const struct pair *pair = &pairs->items[i];
        if (!pair->paths[0] || !pair->paths[1])
            continue;
        ok = map_path(options, pair, path, error) &&
             check_place(options, path, inputs, 2 * (size_t)pairs->count, error) &&
             (strcmp(path, previous) != 0 ||
              refuse(error, "%s would be the heat map of two pairs", path));
        snprintf(previous, sizeof previous, "%s", path);
    }
    free(inputs);
    return ok;
}

static bool create_parents(char *path, cuimg_error *error) {
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        if (!names_directory(path) && mkdir(path, ACCESSPERMS) != 0 && errno != EEXIST) {
            set_system_failure(error, "cannot create the directory");
            blame(error, path);
            return false;
        }
    }
    return true;
}

bool save_heat_map(cuimg_context *context, const struct options *options, const struct pair *pair,
                   const cuimg_image *map, cuimg_error *error) {
    char path[CUIMG_PATH_SIZE];
    return map_path(options, pair, path, error) &&
           (!into_directory(options) || create_parents(path, error)) &&
           cuimg_save(context, map, path,
                      &(cuimg_save_options){.overwrite = options->runner.save.overwrite}, error);
}
