/* The hidden drafts that a killed run may have left beside its outputs. */
#pragma once

#include "run/batch/batch.h"

/* Lists the drafts in the directories of this shard's outputs, each directory once. */
bool find_leftovers(struct batch *batch, cuimg_error *error);

/* Whether an output is what a kill in draft_copy() left. */
bool is_cut_copy(const struct batch *batch, const char *output);

/* Takes only the drafts of this shard's files, since other shards may be at work on theirs. One
 * that cannot be removed does no harm, so nothing here fails. */
void remove_leftovers(const struct batch *batch);
