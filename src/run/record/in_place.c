/* Verdicts on files that are their own outputs. Here the content alone says whether a file was
 * changed, since a copy of the tree has neither the dates nor the inodes. */
#include "run/record/dated.h"
#include "run/record/files.h"
#include "run/record/verdict.h"

/* For record->copies, where 0 stands for a time that is not known yet. */
static const int64_t ANY_TIME = INT64_MIN, NO_TIME = INT64_MAX;

/* After when a file must have been born to be this result, moved or copied. Another original can
 * have the same bytes too, as a black page has when a white one was inverted. */
static int64_t copies_start(struct record *record, const struct record_entry *result) {
    char path[PATH_MAX];
    struct stat status;
    struct fingerprint present;
    record_file_path(record->directory, result->name, path);
    if (result->input.digest == result->output.digest || stat(path, &status) != 0 ||
        !table_recognise(&record->table, result->name, path, stamp_of(&status), &present))
        return ANY_TIME;
    if (present.digest != result->output.digest)
        return present.digest == result->input.digest ? NO_TIME : ANY_TIME;
    int64_t birth;
    const bool tree_stayed = result->origin.absolute == origin_of(&record->origins, path).absolute;
    return tree_stayed && find_birth(path, &birth) ? birth : NO_TIME;
}

static bool is_result(const struct record_entry *entry, const struct record_entry *file) {
    return entry && entry->size == file->size && entry->output.digest == file->output.digest;
}

/* The entry of the result that this file was, under another name. */
static const struct record_entry *find_moved(struct record *record, const char *path,
                                             const struct record_entry *file) {
    const struct table *table = &record->table;
    const size_t first = table_find_changed(table, file->size, file->output.digest);
    if (!is_result(table_changed_at(table, first), file))
        return NULL;
    int64_t start = record->copies[first], birth;
    if (start == 0) {
        start = NO_TIME;
        for (size_t i = first; is_result(table_changed_at(table, i), file); i++) {
            const int64_t time = copies_start(record, table_changed_at(table, i));
            start = time < start ? time : start;
        }
        record->copies[first] = start;
    }
    const bool is_moved = start == ANY_TIME || (find_birth(path, &birth) && birth > start);
    return is_moved ? table_changed_at(table, first) : NULL;
}

static bool has_result_of_size(const struct table *table, uint64_t size) {
    const struct record_entry *entry = table_changed_at(table, table_find_changed(table, size, 0));
    return entry && entry->size == size;
}

/* What the record has under a file's own name. */
struct history {
    const struct record_entry *result; /* that the file is; this recipe's if there are several */
    bool released;
    bool was_written;
};

static struct history find_history(const struct record *record, const char *name,
                                   const struct record_entry *file) {
    struct history history = {0};
    for (const struct record_entry *entry = NULL;
         (entry = table_next(&record->table, name, entry));) {
        const bool same_recipe = entry->recipe == record->recipe.digest;
        history.was_written |= entry->kind != ENTRY_RELEASED;
        if (!is_result(entry, file))
            continue;
        history.released |= entry->kind == ENTRY_RELEASED && same_recipe;
        if (entry->kind == ENTRY_CHANGED && (same_recipe || !history.result))
            history.result = entry;
    }
    return history;
}

/* Leaves the file's content in `found`, unless the verdict is to make it. */
static enum verdict find_verdict(struct record *record, const struct existing_output *file,
                                 struct record_entry *found) {
    const struct table *table = &record->table;
    struct stat status;
    if (stat(file->output, &status) != 0)
        return VERDICT_UNREADABLE;
    found->size = (uint64_t)status.st_size;
    const enum dated_claim claim = dated_claim(table, &record->recipe, file->input, file->output);
    if (claim == DATED_NOT && !has_result_of_size(table, found->size))
        return VERDICT_TO_MAKE;
    if (!table_recognise(table, file->name, file->output, file->output_stamp, &found->output))
        return VERDICT_UNREADABLE;
    const struct history history = find_history(record, file->name, found);
    const struct record_entry *result = history.result;
    if (!result && !history.released)
        result = find_moved(record, file->output, found);
    if (result && result->recipe == record->recipe.digest) {
        found->input.digest = result->input.digest;
        return VERDICT_UP_TO_DATE;
    }
    if (history.released || (!result && (history.was_written || claim == DATED_NOT)))
        return VERDICT_TO_MAKE;
    return !result && claim == DATED_UP_TO_DATE ? VERDICT_UP_TO_DATE : VERDICT_OTHER_RECIPE;
}

enum verdict judge_in_place(struct record *record, const struct existing_output *file, bool anew) {
    struct record_entry found = {.kind = ENTRY_CHANGED, .recipe = record->recipe.digest};
    const enum verdict verdict = find_verdict(record, file, &found);
    if (anew && verdict == VERDICT_OTHER_RECIPE)
        found.kind = ENTRY_RELEASED;
    if (verdict == VERDICT_UP_TO_DATE || found.kind == ENTRY_RELEASED)
        record_learn(record, file->input, file->name, found);
    return anew ? VERDICT_TO_MAKE : verdict;
}
