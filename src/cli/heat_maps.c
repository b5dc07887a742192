#include "cli/heat_maps.h"

#include <stdio.h>
#include <string.h>

#include "core/path.h"
#include "formats/format.h"

/* Maps go into a directory as a mirror tree; only one of a lone pair can be given a name. */
static bool into_directory(const struct options *options) {
    return is_directory(options->operands[0]) || is_directory(options->diff) ||
           !*last_component(options->diff);
}

static bool map_path(const struct options *options, const struct pair *pair, char path[PATH_MAX],
                     cuimg_error *error) {
    const int length = into_directory(options)
                           ? snprintf(path, PATH_MAX, "%s%s%.*s.png", options->diff,
                                      *last_component(options->diff) ? "/" : "",
                                      (int)stem_length(pair->name), pair->name)
                           : snprintf(path, PATH_MAX, "%s", options->diff);
    return length < PATH_MAX || fail(error, CUIMG_ERROR_USAGE,
                                     "the path of a heat map in %s is too long", options->diff);
}

struct file_id {
    uint64_t device, inode;
};

static int compare_ids(const void *a, const void *b) {
    return memcmp(a, b, sizeof(struct file_id));
}

/* Sorted, with zeros for the files that are missing. */
static struct file_id *identify_inputs(const struct pairs *pairs, cuimg_error *error) {
    const size_t count = 2 * (size_t)pairs->count;
    struct file_id *ids = allocate_zeroed(count, sizeof *ids, error);
    for (size_t i = 0; ids && i < count; i++) {
        const char *path = pairs->items[i / 2].paths[i % 2];
        struct stat status;
        if (path && stat(path, &status) == 0)
            ids[i] = (struct file_id){status.st_dev, status.st_ino};
    }
    if (ids)
        qsort(ids, count, sizeof *ids, compare_ids);
    return ids;
}

static bool check_place(const struct options *options, const char *path,
                        const struct file_id *inputs, size_t input_count, cuimg_error *error) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return true;
    const struct file_id id = {status.st_dev, status.st_ino};
    if (bsearch(&id, inputs, input_count, sizeof id, compare_ids))
        return fail(error, CUIMG_ERROR_USAGE, "%s: a heat map would replace this input", path);
    return options->overwrite || status.st_size == 0 ||
           fail(error, CUIMG_ERROR_USAGE, "%s exists; --overwrite replaces it", path);
}

static bool check_destination(const struct options *options, cuimg_error *error) {
    struct stat status;
    if (!into_directory(options))
        return format_of_path(options->diff) ||
               fail(error, CUIMG_ERROR_USAGE, "%s: a heat map's extension must be one of %s",
                    options->diff, format_names());
    if (stat(options->diff, &status) == 0 && !S_ISDIR(status.st_mode))
        return fail(error, CUIMG_ERROR_USAGE, "%s: the heat maps of trees need a directory",
                    options->diff);
    for (int side = 0; side < 2; side++)
        if (same_place(options->diff, options->operands[side]))
            return fail(error, CUIMG_ERROR_USAGE, "%s: the heat maps need a directory of their own",
                        options->diff);
    return true;
}

bool check_heat_maps(const struct options *options, const struct pairs *pairs, cuimg_error *error) {
    struct file_id *inputs =
        check_destination(options, error) ? identify_inputs(pairs, error) : NULL;
    bool ok = inputs != NULL;
    /* Pairs of one stem follow each other. */
    char path[PATH_MAX], previous[PATH_MAX] = "";
    for (int64_t i = 0; ok && i < pairs->count; i++) {
        const struct pair *pair = &pairs->items[i];
        if (!pair->paths[0] || !pair->paths[1])
            continue;
        ok = map_path(options, pair, path, error) &&
             check_place(options, path, inputs, 2 * (size_t)pairs->count, error) &&
             (strcmp(path, previous) != 0 ||
              fail(error, CUIMG_ERROR_USAGE, "%s would be the heat map of two pairs", path));
        snprintf(previous, sizeof previous, "%s", path);
    }
    free(inputs);
    return ok;
}

static bool create_parent(const char *path, cuimg_error *error) {
    char parent[PATH_MAX];
    parent_of(path, parent);
    if (create_directories(parent, error))
        return true;
    error_prefix(error, "%s", parent);
    return false;
}

bool save_heat_map(cuimg_context *context, const struct options *options, const struct pair *pair,
                   const cuimg_image *map, cuimg_error *error) {
    char path[PATH_MAX];
    return map_path(options, pair, path, error) &&
           (!into_directory(options) || create_parent(path, error)) &&
           cuimg_save(context, map, path, &(cuimg_save_options){.overwrite = options->overwrite},
                      error);
}
