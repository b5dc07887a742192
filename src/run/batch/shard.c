#include "run/batch/shard.h"

#include "core/path.h"

bool shard_holds(cuimg_shard shard, const char *relative_path) {
    return hash_path(relative_path) % (uint64_t)shard.count == (uint64_t)shard.index;
}
