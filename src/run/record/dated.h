/* Version 1 of the record held only a recipe, and called an output up to date if it was no older
 * than its input and the record. One ENTRY_DATED carries that over, for files that have no other.
 */
#pragma once

#include "run/record/recipe.h"
#include "run/record/table.h"

#define DATED_TITLE "cuimg batch record 1\n"

/* `recipe` is the digest of what followed the title. The entry holds for all later files too,
 * until end_dated_entry() says when version 2 took over. */
struct record_entry dated_entry(uint64_t recipe, struct timespec written);
void end_dated_entry(struct record_entry *entry, struct timespec now);

enum dated_claim { DATED_NOT, DATED_BY_OTHER_RECIPE, DATED_UP_TO_DATE };

enum dated_claim dated_claim(const struct table *table, const struct recipe_summary *recipe,
                             const char *input, const char *output);
