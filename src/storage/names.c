#include "storage/names.h"

#include <search.h>
#include <string.h>

static uint32_t *offsets_of(const struct names *names) {
    return (uint32_t *)names->offsets.data;
}

bool names_add(struct names *names, const char *name, cuimg_error *error) {
    if (names->text.size > UINT32_MAX)
        return fail(error, CUIMG_ERROR_LIMIT, "more than 4 GiB of names in one directory or list");
    const uint32_t offset = (uint32_t)names->text.size;
    return buffer_append(&names->text, name, strlen(name) + 1, error) &&
           buffer_append(&names->offsets, &offset, sizeof offset, error);
}

void names_free(struct names *names) {
    buffer_free(&names->text);
    buffer_free(&names->offsets);
}

int64_t names_count(const struct names *names) {
    return (int64_t)(names->offsets.size / sizeof(uint32_t));
}

const char *name_at(const struct names *names, int64_t index) {
    return (const char *)names->text.data + offsets_of(names)[index];
}

static int compare_names(const void *a, const void *b, void *text) {
    return strcmp((char *)text + *(const uint32_t *)a, (char *)text + *(const uint32_t *)b);
}

void names_sort(struct names *names) {
    if (names_count(names) > 1)
        qsort_r(offsets_of(names), (size_t)names_count(names), sizeof(uint32_t), compare_names,
                names->text.data);
}

int64_t names_find(const struct names *names, const char *name) {
    int64_t low = 0, high = names_count(names);
    while (low < high) {
        const int64_t middle = (low + high) / 2;
        if (strcmp(name_at(names, middle), name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static int compare_texts(const void *a, const void *b) {
    return strcmp(a, b);
}

bool name_set_has(const struct name_set *set, const char *name) {
    return tfind(name, &set->tree, compare_texts);
}

bool name_set_add(struct name_set *set, const char *name, cuimg_error *error) {
    char *copy = strdup(name);
    if (copy && tsearch(copy, &set->tree, compare_texts))
        return true; /* NOLINT(clang-analyzer-unix.Malloc): the tree has it */
    free(copy);
    return fail(error, CUIMG_ERROR_MEMORY, "out of memory");
}

void name_set_free(struct name_set *set) {
    tdestroy(set->tree, free);
    set->tree = NULL;
}
