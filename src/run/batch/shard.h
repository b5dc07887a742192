/* One process's share of a batch that several work on. */
#pragma once

#include <stdbool.h>

struct shard {
    int index, count;
};

/* Depends on nothing but its arguments, on any machine and in any version. */
bool shard_holds(struct shard shard, const char *relative_path);
