#include "cli/pairs.h"

#include <stdlib.h>

#include "cli/failure.h"
#include "cli/operands.h"

struct tree_file {
    const char *path, *name;
    int side;
    int64_t index;
};

size_t stem_length(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot && !strchr(dot, '/') ? (size_t)(dot - path) : strlen(path);
}

static int compare_stems(const struct tree_file *a, const struct tree_file *b) {
    const size_t a_length = stem_length(a->name), b_length = stem_length(b->name);
    const int order = memcmp(a->name, b->name, a_length < b_length ? a_length : b_length);
    return order ? order : (a_length > b_length) - (a_length < b_length);
}

static int compare_entries(const void *first, const void *second) {
    const struct tree_file *a = first, *b = second;
    int order = compare_stems(a, b);
    if (order == 0)
        order = strcmp(a->name, b->name);
    return order ? order : a->side - b->side;
}

/* Copies the paths of both listings. With nowhere to put them, it only finds the room they need. */
static size_t copy_paths(const struct pairs *pairs, struct tree_file *entries) {
    size_t size = 0;
    for (int side = 0; side < 2; side++) {
        for (int64_t i = 0; i < cuimg_listing_count(pairs->listings[side]); i++) {
            char path[CUIMG_PATH_SIZE];
            const char *name = cuimg_listing_path(pairs->listings[side], i, path);
            const size_t path_size = strlen(path) + 1;
            if (entries) {
                const char *copy = memcpy(pairs->paths + size, path, path_size);
                *entries++ = (struct tree_file){copy, copy + (name - path), side, i};
            }
            size += path_size;
        }
    }
    return size;
}

static void join_pair(struct pair *pair, const struct tree_file *entry) {
    pair->paths[entry->side] = entry->path;
    pair->indices[entry->side] = entry->index;
}

static void add_pair(struct pairs *pairs, const struct tree_file *one,
                     const struct tree_file *other, bool ambiguous) {
    struct pair *pair = &pairs->items[pairs->count++];
    *pair = (struct pair){.name = one->name, .ambiguous = ambiguous};
    join_pair(pair, one);
    if (other)
        join_pair(pair, other);
}

/* Pairs sorted entries that have one stem. */
static void pair_namesakes(struct pairs *pairs, struct tree_file *entries, size_t count) {
    size_t left = 0, left_on_side[2] = {0, 0};
    for (size_t i = 0; i < count; i++) {
        if (i + 1 < count && strcmp(entries[i].name, entries[i + 1].name) == 0) {
            add_pair(pairs, &entries[i], &entries[i + 1], false);
            i++;
        } else {
            left_on_side[entries[i].side]++;
            entries[left++] = entries[i];
        }
    }
    if (left_on_side[0] == 1 && left_on_side[1] == 1)
        add_pair(pairs, &entries[0], &entries[1], false);
    else
        for (size_t i = 0; i < left; i++)
            add_pair(pairs, &entries[i], NULL, left_on_side[1 - entries[i].side] > 0);
}

static void pair_entries(struct pairs *pairs, struct tree_file *entries, size_t count) {
    qsort(entries, count, sizeof *entries, compare_entries);
    for (size_t first = 0, end; first < count; first = end) {
        end = first + 1;
        while (end < count && compare_stems(&entries[first], &entries[end]) == 0)
            end++;
        pair_namesakes(pairs, entries + first, end - first);
    }
}

bool pair_images(struct pairs *pairs, char *const roots[2], const char *excluded,
                 cuimg_context *context, cuimg_error *error) {
    *pairs = (struct pairs){0};
    size_t count = 0;
    for (int side = 0; side < 2; side++) {
        pairs->listings[side] =
            cuimg_list_images(context, (const char *const *)&roots[side], 1, excluded, error);
        if (!pairs->listings[side])
            return false;
        count += (size_t)cuimg_listing_count(pairs->listings[side]);
    }
    const size_t paths_size = copy_paths(pairs, NULL);
    if (paths_size == 0) {
        set_failure(error, CUIMG_ERROR_IO, "no image was found in %s or %s", roots[0], roots[1]);
        return false;
    }
    pairs->paths = malloc(paths_size);
    pairs->items = calloc(count, sizeof *pairs->items);
    struct tree_file *entries = calloc(count, sizeof *entries);
    const bool ok = pairs->paths && pairs->items && entries;
    if (ok) {
        copy_paths(pairs, entries);
        if (count == 2 && !names_tree(roots[0]))
            add_pair(pairs, &entries[0], &entries[1], false);
        else
            pair_entries(pairs, entries, count);
    }
    free(entries);
    return ok || out_of_memory(error);
}

void pairs_free(struct pairs *pairs) {
    free(pairs->items);
    free(pairs->paths);
    cuimg_listing_free(pairs->listings[0]);
    cuimg_listing_free(pairs->listings[1]);
}

bool pair_readable(const struct pairs *pairs, const struct pair *pair, cuimg_error *error) {
    for (int side = 0; side < 2; side++) {
        if (pair->paths[side] &&
            !cuimg_listing_readable(pairs->listings[side], pair->indices[side], error)) {
            blame(error, pair->paths[side]);
            return false;
        }
    }
    return true;
}
