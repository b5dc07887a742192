#include "run/record/dated.h"

/* The two digests' places hold the span of time in which version 1 made its outputs. */
struct record_entry dated_entry(uint64_t recipe, struct timespec written) {
    return (struct record_entry){.kind = ENTRY_DATED,
                                 .recipe = recipe,
                                 .input.digest = (uint64_t)nanoseconds_of(written),
                                 .output.digest = INT64_MAX,
                                 .name = "",
                                 .part = ""};
}

void end_dated_entry(struct record_entry *entry, struct timespec now) {
    if (entry->output.digest == INT64_MAX)
        entry->output.digest = (uint64_t)nanoseconds_of(now);
}

/* A copy has a later time of status, and a file with a date in the future a later date. */
static bool is_within(const struct record_entry *entry, const struct stat *output) {
    const int64_t start = (int64_t)entry->input.digest, end = (int64_t)entry->output.digest;
    const int64_t date = nanoseconds_of(output->st_mtim);
    return date >= start && (date <= end || nanoseconds_of(output->st_ctim) <= end);
}

enum dated_claim dated_claim(const struct table *table, const struct recipe_summary *recipe,
                             const char *input, const char *output) {
    enum dated_claim claim = DATED_NOT;
    for (const struct record_entry *entry = NULL; (entry = table_next(table, "", entry));) {
        struct stat from, to;
        if (entry->kind != ENTRY_DATED || stat(input, &from) != 0 || stat(output, &to) != 0 ||
            !is_within(entry, &to))
            continue;
        const int64_t date = nanoseconds_of(to.st_mtim);
        if (entry->recipe == recipe->dated_digest && date >= nanoseconds_of(from.st_mtim) &&
            date >= recipe->files_changed)
            return DATED_UP_TO_DATE;
        claim = DATED_BY_OTHER_RECIPE;
    }
    return claim;
}
