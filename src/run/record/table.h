/* The entries of a record in memory, each once, to be found by name or by the size of the output.
 */
#pragma once

#include "run/record/entry.h"

/* All zero is an empty table. */
struct table {
    struct buffer rows;
    struct text_block *texts;
    uint32_t *by_name; /* the first row of each chain, plus 1 */
    size_t chains;
    uint32_t *by_content; /* the rows that changed a file, in the order of size and digest */
    size_t changed_count;
    uint64_t recipe; /* whose rows come first among those of one content */
};

/* Copies the entry. One that repeats a fact only brings its stamps up to date. */
bool table_add(struct table *table, const struct record_entry *entry, cuimg_error *error);
void table_free(struct table *table);

size_t table_count(const struct table *table);
const struct record_entry *table_at(const struct table *table, size_t index);

/* The entries for a name, one after another: `previous` starts as NULL, which also ends them. */
const struct record_entry *table_next(const struct table *table, const char *name,
                                      const struct record_entry *previous);

/* The entry that states the same fact, whatever its stamps, or NULL. */
const struct record_entry *table_find(const struct table *table, const struct record_entry *entry);

/* Readies the two functions below, once all entries are in. */
bool table_index_contents(struct table *table, uint64_t recipe, cuimg_error *error);
/* The place, among the entries of ENTRY_CHANGED, of the first output that is not below this one. */
size_t table_find_changed(const struct table *table, uint64_t size, uint64_t digest);
/* NULL past the last. */
const struct record_entry *table_changed_at(const struct table *table, size_t place);

/* Finds what the output at `path` holds: by its present `stamp` if an entry for `name` has that,
 * and else by reading it, which may fail. */
bool table_recognise(const struct table *table, const char *name, const char *path, uint64_t stamp,
                     struct fingerprint *output);
