#include "run/batch/own_outputs.h"

#include <string.h>

#include "run/batch/paths.h"

/* One of an input's two origins, and the recipe as its entries have it. */
struct provenance {
    uint64_t origin, recipe;
};

static int compare_provenances(const void *a, const void *b) {
    return memcmp(a, b, sizeof(struct provenance));
}

/* Marks the inputs that are in OUTPUT at their relative paths, and returns whether there are any.
 */
static bool mark_those_in_output(const struct batch *batch, bool *marks) {
    char path[PATH_MAX], root[PATH_MAX] = "";
    bool root_is_output = same_place(".", batch->request->output), any = false;
    for (int64_t i = 0; i < listing_count(batch->listing); i++) {
        path[listing_path(batch->listing, i, path) - path] = '\0';
        if (strcmp(path, root) != 0) {
            stpcpy(root, path);
            root_is_output = same_place(*root ? root : ".", batch->request->output);
        }
        any |= marks[i] = root_is_output;
    }
    return any;
}

static void list_provenances(const struct batch *batch, struct provenance *known, size_t count) {
    struct record *record = batch->record;
    for (size_t i = 0; i < count; i += 2) {
        char path[PATH_MAX];
        const uint64_t key = draw_key(listing_path(batch->listing, (int64_t)i / 2, path));
        const struct origin origin = origin_of(&record->origins, path);
        known[i] = (struct provenance){origin.absolute, recipe_for_key(&record->recipe, key)};
        known[i + 1] = (struct provenance){origin.relative, known[i].recipe};
    }
    qsort(known, count, sizeof *known, compare_provenances);
}

static bool was_made_by_another(const struct batch *batch, int64_t input,
                                const struct provenance *known, size_t count) {
    struct record *record = batch->record;
    char path[PATH_MAX];
    const char *name = listing_path(batch->listing, input, path);
    for (const struct record_entry *entry = NULL;
         (entry = table_next(&record->table, name, entry));) {
        if (entry->kind != ENTRY_MADE ||
            is_same_origin(entry->origin, origin_of(&record->origins, path)))
            continue;
        const struct provenance wanted[] = {{entry->origin.absolute, entry->recipe},
                                            {entry->origin.relative, entry->recipe}};
        for (size_t i = 0; i < COUNT_OF(wanted); i++)
            if (bsearch(&wanted[i], known, count, sizeof *known, compare_provenances))
                return true;
    }
    return false;
}

static bool drop_among(const struct batch *batch, bool *marks, cuimg_error *error) {
    const int64_t inputs = listing_count(batch->listing);
    const size_t count = 2 * (size_t)inputs;
    struct provenance *known =
        record_read(batch->record, error) ? allocate(count, sizeof *known, error) : NULL;
    if (!known)
        return false;
    list_provenances(batch, known, count);
    for (int64_t i = 0; i < inputs; i++)
        marks[i] = marks[i] && was_made_by_another(batch, i, known, count);
    free(known);
    return listing_drop(batch->listing, marks, error);
}

bool drop_own_outputs(const struct batch *batch, cuimg_error *error) {
    if (!batch->request->resume || !batch->to_directory || !record_exists(batch->record))
        return true;
    bool *marks = allocate((size_t)listing_count(batch->listing), sizeof *marks, error);
    const bool ok =
        marks && (!mark_those_in_output(batch, marks) || drop_among(batch, marks, error));
    free(marks);
    return ok;
}
