#include "cli/pairs.h"

#include <string.h>

struct tree_file {
    const char *path, *name;
    int side;
    int64_t index;
};

size_t stem_length(const char *path) {
    const char *dot = strrchr(last_component(path), '.');
    return dot ? (size_t)(dot - path) : strlen(path);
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

/* Appends a struct tree_file for each image below `root`. */
static bool list_side(struct buffer *entries, struct pairs *pairs, int side, char *root,
                      const char *excluded, struct pool *pool, cuimg_error *error) {
    struct names *paths = &pairs->paths[side];
    const struct listing *listing = pairs->listings[side] =
        list_images(&root, 1, excluded, pool, error);
    bool ok = listing != NULL;
    char path[PATH_MAX];
    size_t root_length = 0;
    for (int64_t i = 0; ok && i < listing_count(listing); i++) {
        root_length = (size_t)(listing_path(listing, i, path) - path);
        ok = names_add(paths, path, error);
    }
    for (int64_t i = 0; ok && i < names_count(paths); i++) {
        const struct tree_file entry = {name_at(paths, i), name_at(paths, i) + root_length, side,
                                        i};
        ok = buffer_append(entries, &entry, sizeof entry, error);
    }
    return ok;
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

bool pair_images(struct pairs *pairs, char *const roots[2], const char *excluded, struct pool *pool,
                 cuimg_error *error) {
    *pairs = (struct pairs){0};
    struct buffer buffer = {0};
    bool ok = list_side(&buffer, pairs, 0, roots[0], excluded, pool, error) &&
              list_side(&buffer, pairs, 1, roots[1], excluded, pool, error);
    struct tree_file *entries = (struct tree_file *)buffer.data;
    const size_t count = buffer.size / sizeof *entries;
    if (ok && !entries)
        ok = fail(error, CUIMG_ERROR_IO, "no image was found in %s or %s", roots[0], roots[1]);
    pairs->items = ok ? allocate(count, sizeof *pairs->items, error) : NULL;
    if (pairs->items && !is_directory(roots[0]) && !is_directory(roots[1]))
        add_pair(pairs, &entries[0], &entries[1], false);
    else if (pairs->items)
        pair_entries(pairs, entries, count);
    buffer_free(&buffer);
    return pairs->items != NULL;
}

void pairs_free(struct pairs *pairs) {
    free(pairs->items);
    for (int side = 0; side < 2; side++) {
        listing_free(pairs->listings[side]);
        names_free(&pairs->paths[side]);
    }
}

bool pair_readable(const struct pairs *pairs, const struct pair *pair, cuimg_error *error) {
    for (int side = 0; side < 2; side++) {
        if (pair->paths[side] &&
            !listing_readable(pairs->listings[side], pair->indices[side], error)) {
            error_prefix(error, "%s", pair->paths[side]);
            return false;
        }
    }
    return true;
}
