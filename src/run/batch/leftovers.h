/* Clears up the hidden drafts that a killed run may have left beside its outputs. */
#pragma once

#include "run/batch/batch.h"

/* Takes only the drafts of this shard's files, since other shards may be at work on theirs. One
 * that cannot be removed does no harm, so nothing here fails. */
void remove_leftovers(const struct batch *batch);
