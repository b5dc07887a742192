/* What the record keeps of a recipe. */
#pragma once

#include "backend/job.h"

struct recipe_summary {
    /* Of all that can change an output. A file that a step names counts by its content alone. */
    uint64_t digest;
    /* Of the record that version 1 would have written, or 0 if it lacked one of the options. */
    uint64_t dated_digest;
    bool is_random;
    int64_t files_changed; /* when the latest of the steps' files was, in nanoseconds */
};

/* `format` is NULL where the outputs' names decide. */
bool summarise_recipe(struct recipe_summary *summary, const struct recipe *recipe,
                      const struct format *format, cuimg_error *error);

/* Under random steps the job's key is part of the recipe. Not so in place, where a file that has
 * moved must not be changed again. */
static inline uint64_t recipe_for_key(const struct recipe_summary *summary, uint64_t key) {
    return summary->is_random ? summary->digest ^ key : summary->digest;
}
