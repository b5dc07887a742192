#include "api/part_files.h"

#include <string.h>

#include "api/files.h"
#include "backend/parts.h"

struct part_file {
    struct output output;
    struct part part;
    char *path;
};

struct sink *part_files_open(struct part_files *files, const struct part *part,
                             cuimg_error *error) {
    pthread_mutex_lock(&files->lock);
    const bool is_made = name_set_has(&files->suffixes, part->suffix);
    pthread_mutex_unlock(&files->lock);
    if (is_made)
        return &unwanted_part;
    struct part_file *file = allocate(1, sizeof *file, error);
    char *path = file ? allocate(strlen(files->output) + sizeof part->suffix, 1, error) : NULL;
    if (!path) {
        free(file);
        return NULL;
    }
    stpcpy(path, files->output);
    name_part(path, part->suffix);
    const cuimg_save_options options = {.overwrite = files->overwrite};
    *file = (struct part_file){save_destination(path, &options), *part, path};
    return &file->output.sink;
}

static bool list_made(struct part_files *files, const struct part_file *file, cuimg_error *error) {
    cuimg_part part = {.output = file->path, .has_transform = file->part.transform.is_affine};
    memcpy(part.transform, file->part.transform.m, sizeof part.transform);
    pthread_mutex_lock(&files->lock);
    const bool ok = buffer_reserve(&files->made, sizeof part, error) &&
                    name_set_add(&files->suffixes, file->part.suffix, error) &&
                    buffer_append(&files->made, &part, sizeof part, error);
    pthread_mutex_unlock(&files->lock);
    return ok;
}

bool part_files_close(struct part_files *files, struct sink *sink, bool whole, cuimg_error *error) {
    struct part_file *file = (struct part_file *)sink;
    const bool made = whole && output_commit(&file->output, error) && list_made(files, file, error);
    output_discard(&file->output);
    if (!made)
        free(file->path);
    free(file);
    return made;
}

static int compare_parts(const void *a, const void *b) {
    return strverscmp(((const cuimg_part *)a)->output, ((const cuimg_part *)b)->output);
}

void part_files_end(struct part_files *files, cuimg_result *result) {
    name_set_free(&files->suffixes);
    result->parts = (const cuimg_part *)files->made.data;
    result->part_count = files->made.size / sizeof(cuimg_part);
    if (result->part_count > 1)
        qsort(files->made.data, result->part_count, sizeof(cuimg_part), compare_parts);
}

void free_parts(cuimg_result *result) {
    for (size_t i = 0; i < result->part_count; i++)
        free((char *)result->parts[i].output);
    free((void *)result->parts);
}
