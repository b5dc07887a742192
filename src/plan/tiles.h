/* Where the tiles of a result lie. */
#pragma once

#include "plan/chain.h"
#include "steps/tile.h"

/* NULL unless the chain ends in `tile`. */
const struct tiling *chain_tiling(const struct chain *chain);

/* Refuses such a chain, for a caller that has room for one result only. */
bool check_one_result(const struct chain *chain, cuimg_error *error);

/* The tiles along one side of a picture. */
struct tile_axis {
    int64_t count, size, stride, side;
};

struct tile_axis tile_axis(int64_t side, int64_t tile_size, int64_t overlap);
int64_t tile_offset(struct tile_axis axis, int64_t index);
