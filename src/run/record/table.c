#include "run/record/table.h"

#include <string.h>

#include "core/path.h"

enum { TEXT_BLOCK_BYTES = 64 << 10, FIRST_CHAINS = 256 };

struct row {
    struct record_entry entry; /* first, so that an entry leads back here */
    uint32_t hash, next;
};

/* Names stay where they are while the table grows. */
struct text_block {
    struct text_block *previous;
    size_t used;
    char text[TEXT_BLOCK_BYTES];
};

static struct row *row_at(const struct table *table, size_t index) {
    return (struct row *)table->rows.data + index;
}

size_t table_count(const struct table *table) {
    return table->rows.size / sizeof(struct row);
}

const struct record_entry *table_at(const struct table *table, size_t index) {
    return &row_at(table, index)->entry;
}

const struct record_entry *table_next(const struct table *table, const char *name,
                                      const struct record_entry *previous) {
    if (table->chains == 0)
        return NULL;
    const struct row *row = (const struct row *)previous;
    const uint32_t hash = row ? row->hash : (uint32_t)hash_path(name);
    for (uint32_t at = row ? row->next : table->by_name[hash % table->chains]; at; at = row->next) {
        row = row_at(table, at - 1);
        if (row->hash == hash && strcmp(row->entry.name, name) == 0)
            return &row->entry;
    }
    return NULL;
}

static void chain_row(const struct table *table, size_t index) {
    struct row *row = row_at(table, index);
    uint32_t *first = &table->by_name[row->hash % table->chains];
    row->next = *first;
    *first = (uint32_t)index + 1;
}

static bool make_room(struct table *table, cuimg_error *error) {
    if (table_count(table) < table->chains)
        return true;
    if (table->chains > INT32_MAX)
        return fail(error, CUIMG_ERROR_LIMIT, "the batch record has too many entries");
    const size_t chains = table->chains ? 2 * table->chains : FIRST_CHAINS;
    uint32_t *by_name = allocate_zeroed(chains, sizeof *by_name, error);
    if (!by_name)
        return false;
    free(table->by_name);
    table->by_name = by_name;
    table->chains = chains;
    for (size_t i = 0; i < table_count(table); i++)
        chain_row(table, i);
    return true;
}

static const char *keep_text(struct table *table, const char *text, cuimg_error *error) {
    const size_t size = strlen(text) + 1;
    if (!table->texts || table->texts->used + size > TEXT_BLOCK_BYTES) {
        struct text_block *block = allocate(1, sizeof *block, error);
        if (!block)
            return NULL;
        block->previous = table->texts;
        block->used = 0;
        table->texts = block;
    }
    table->texts->used += size;
    return memcpy(table->texts->text + table->texts->used - size, text, size);
}

static bool is_same_fact(const struct record_entry *a, const struct record_entry *b) {
    return a->kind == b->kind && a->recipe == b->recipe && a->input.digest == b->input.digest &&
           a->output.digest == b->output.digest && a->origin.absolute == b->origin.absolute &&
           a->origin.relative == b->origin.relative && a->parts == b->parts &&
           strcmp(a->part, b->part) == 0;
}

const struct record_entry *table_find(const struct table *table, const struct record_entry *entry) {
    const struct record_entry *known = NULL;
    do
        known = table_next(table, entry->name, known);
    while (known && !is_same_fact(known, entry));
    return known;
}

bool table_add(struct table *table, const struct record_entry *entry, cuimg_error *error) {
    struct record_entry *known = (struct record_entry *)table_find(table, entry);
    if (known) {
        known->input = entry->input;
        known->output = entry->output;
        return true;
    }
    struct row row = {*entry, (uint32_t)hash_path(entry->name), 0};
    row.entry.name = keep_text(table, entry->name, error);
    row.entry.part = keep_text(table, entry->part, error);
    if (!row.entry.name || !row.entry.part || !make_room(table, error) ||
        !buffer_append(&table->rows, &row, sizeof row, error))
        return false;
    chain_row(table, table_count(table) - 1);
    return true;
}

void table_free(struct table *table) {
    for (struct text_block *block = table->texts, *previous; block; block = previous) {
        previous = block->previous;
        free(block);
    }
    buffer_free(&table->rows);
    free(table->by_name);
    free(table->by_content);
    *table = (struct table){0};
}

static int compare_content(const struct record_entry *entry, uint64_t size, uint64_t digest) {
    if (entry->size != size)
        return entry->size < size ? -1 : 1;
    return (entry->output.digest > digest) - (entry->output.digest < digest);
}

static int compare_rows(const void *a, const void *b, void *context) {
    const struct table *table = context;
    const struct record_entry *one = table_at(table, *(const uint32_t *)a);
    const struct record_entry *other = table_at(table, *(const uint32_t *)b);
    const int order = compare_content(one, other->size, other->output.digest);
    return order ? order : (other->recipe == table->recipe) - (one->recipe == table->recipe);
}

bool table_index_contents(struct table *table, uint64_t recipe, cuimg_error *error) {
    table->recipe = recipe;
    table->by_content = allocate(table_count(table), sizeof *table->by_content, error);
    if (!table->by_content)
        return false;
    for (size_t i = 0; i < table_count(table); i++)
        if (table_at(table, i)->kind == ENTRY_CHANGED)
            table->by_content[table->changed_count++] = (uint32_t)i;
    qsort_r(table->by_content, table->changed_count, sizeof *table->by_content, compare_rows,
            table);
    return true;
}

const struct record_entry *table_changed_at(const struct table *table, size_t place) {
    return place < table->changed_count ? table_at(table, table->by_content[place]) : NULL;
}

size_t table_find_changed(const struct table *table, uint64_t size, uint64_t digest) {
    size_t low = 0, high = table->changed_count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (compare_content(table_changed_at(table, middle), size, digest) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool table_recognise(const struct table *table, const char *name, const char *path, uint64_t stamp,
                     struct fingerprint *output) {
    for (const struct record_entry *entry = NULL; (entry = table_next(table, name, entry));)
        if (entry->output.stamp == stamp) {
            *output = entry->output;
            return true;
        }
    struct stat status;
    cuimg_error ignored;
    return fingerprint_file(path, output, &status, &ignored);
}
