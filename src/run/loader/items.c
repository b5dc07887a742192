#include "run/loader/items.h"

#include <inttypes.h>
#include <stdio.h>

#include "storage/walk.h"

/* The items of consecutive paths, or one file in memory. */
struct run {
    int64_t first;
    struct listing *listing;
    struct bytes memory;
};

static struct run *first_run(const struct items *items) {
    return (struct run *)items->runs.data;
}

static size_t run_count(const struct items *items) {
    return items->runs.size / sizeof(struct run);
}

static struct listing *list_paths(const cuimg_loader_input *inputs, int count,
                                  const struct selection *selection, struct pool *pool,
                                  cuimg_error *error) {
    char **paths = (char **)allocate((size_t)count, sizeof *paths, error);
    for (int i = 0; paths && i < count; i++)
        paths[i] = (char *)inputs[i].path;
    const struct walk_options options = {.selection = *selection,
                                         .archives = ARCHIVES_IN_ANY_ORDER};
    struct listing *listing = paths ? list_inputs(paths, count, &options, pool, error) : NULL;
    free((void *)paths);
    return listing;
}

/* Returns how many of the inputs it has taken, or 0. */
static int add_run(struct items *items, const cuimg_loader_input *inputs, int64_t count,
                   const struct selection *selection, struct pool *pool, cuimg_error *error) {
    int paths = 0;
    while (paths < count && paths < INT32_MAX && inputs[paths].path)
        paths++;
    struct run run = {items->count, NULL, {inputs->data, inputs->size}};
    if (paths == 0 && !inputs->data && inputs->size > 0)
        return fail(error, CUIMG_ERROR_USAGE, "an input has neither a path nor data");
    if ((paths > 0 && !(run.listing = list_paths(inputs, paths, selection, pool, error))) ||
        !buffer_append(&items->runs, &run, sizeof run, error)) {
        listing_free(run.listing);
        return 0;
    }
    items->count += run.listing ? listing_count(run.listing) : 1;
    return paths > 0 ? paths : 1;
}

bool items_list(struct items *items, const cuimg_loader_input *inputs, int64_t count,
                const struct selection *selection, struct pool *pool, cuimg_error *error) {
    *items = (struct items){0};
    for (int64_t done = 0, taken; done < count; done += taken) {
        taken = add_run(items, inputs + done, count - done, selection, pool, error);
        if (taken == 0) {
            items_free(items);
            return false;
        }
    }
    return true;
}

void items_free(struct items *items) {
    for (size_t i = 0; i < run_count(items); i++)
        listing_free(first_run(items)[i].listing);
    buffer_free(&items->runs);
    items->count = 0;
}

/* The last that starts at or before the item, which passes over empty ones. */
static const struct run *run_with(const struct items *items, int64_t index) {
    const struct run *run = first_run(items);
    for (size_t count = run_count(items); count > 1; count -= count / 2)
        run += run[count / 2].first <= index ? count / 2 : 0;
    return run;
}

const char *items_path(const struct items *items, int64_t index, char path[CUIMG_PATH_SIZE]) {
    const struct run *run = run_with(items, index);
    if (!run->listing)
        return NULL;
    listing_path(run->listing, index - run->first, path);
    return path;
}

const char *items_name(const struct items *items, int64_t index, char name[CUIMG_PATH_SIZE]) {
    if (!items_path(items, index, name))
        snprintf(name, CUIMG_PATH_SIZE, "item %" PRId64, index);
    return name;
}

bool items_open(const struct items *items, int64_t index, struct input *input,
                struct buffer *buffer, cuimg_error *error) {
    const struct run *run = run_with(items, index);
    char path[CUIMG_PATH_SIZE];
    if (!items_path(items, index, path)) {
        *input = input_of_memory(run->memory);
        return true;
    }
    if (!listing_readable(run->listing, index - run->first, error))
        return false;
    if (listing_is_member(run->listing, index - run->first))
        return listing_open_member(run->listing, index - run->first, input, buffer, error);
    /* A pipe or a terminal could keep a thread waiting for ever. */
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return fail(error, CUIMG_ERROR_IO, "not a regular file");
    return input_open(input, path, buffer, error);
}
