/* Which item a shard takes at each position of an epoch. It is computed, and takes no memory. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct order {
    int64_t item_count;
    int64_t shard, shard_count;
    bool shuffle;
    uint64_t seed;
};

/* Of every shard. The last few repeat the first items, where the items do not divide evenly. */
int64_t order_length(const struct order *order);

/* Positions from the length on make up for skipped items. They go round all items, from another
 * start in each shard. */
int64_t order_item(const struct order *order, uint64_t epoch, int64_t position);
