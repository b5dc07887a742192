#include "plan/tiles.h"

const struct tiling *chain_tiling(const struct chain *chain) {
    const struct step *last = chain->count > 0 ? &chain->steps[chain->count - 1] : NULL;
    return last && last->kind == &tile_step ? last->prepared : NULL;
}

bool check_one_result(const struct chain *chain, cuimg_error *error) {
    return !chain_tiling(chain) ||
           fail(error, CUIMG_ERROR_USAGE,
                "tile: makes several files, so it needs a directory to put them in");
}

struct tile_axis tile_axis(int64_t side, int64_t tile_size, int64_t overlap) {
    const int64_t size = min64(tile_size, side), stride = tile_size - overlap;
    return (struct tile_axis){1 + ceil_div(side - size, stride), size, stride, side};
}

int64_t tile_offset(struct tile_axis axis, int64_t index) {
    return min64(index * axis.stride, axis.side - axis.size);
}
