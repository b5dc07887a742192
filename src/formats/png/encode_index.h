/* The encoder's second stage: surveys a chunk, and marks where its matches can begin. */
#pragma once

#include "kernels/png/encoder/matches.h"

struct strategy index_chunk(const struct chunk *chunk, struct match_index *index);
