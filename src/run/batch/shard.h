/* One process's share of a batch that several work on. */
#pragma once

#include "cuimg/batch.h"

/* Depends on nothing but its arguments, on any machine and in any version. */
bool shard_holds(cuimg_shard shard, const char *relative_path);
