#include "steps/tile.h"

#include "core/memory.h"
#include "steps/syntax.h"

enum { SIZE, OVERLAP };

static bool prepare_tile(struct step *step, cuimg_error *error) {
    struct rectangle size;
    if (!parse_sides(step->args[SIZE].text, &size))
        return fail(error, CUIMG_ERROR_USAGE,
                    "the value must be N or WxH in whole pixels, such as 512x512, not '%.200s'",
                    step->args[SIZE].text);
    const struct tiling tiling = {size.width, size.height, (int64_t)step->args[OVERLAP].number};
    if (tiling.overlap >= min64(tiling.width, tiling.height))
        return fail(error, CUIMG_ERROR_USAGE, "the overlap must be less than both sides of a tile");
    step->prepared = allocate(1, sizeof tiling, error);
    if (step->prepared)
        *(struct tiling *)step->prepared = tiling;
    return step->prepared;
}

const struct step_kind tile_step = {
    .name = "tile",
    .summary = "cut into a file for each tile",
    .definition =
        "The last step of a chain. Writes NAME_yTOP_xLEFT.EXT for each tile, where TOP and "
        "LEFT are its offsets in pixels. Tiles start a side less the overlap apart. The "
        "last row and column move inward so as to be whole, and a side that is shorter "
        "than a tile's stays as it is.",
    .params = {[SIZE] = {.placeholder = "N|WxH",
                         .type = PARAM_TEXT,
                         .required = true,
                         .help = "the size of a tile"},
               [OVERLAP] = {.key = "overlap",
                            .placeholder = "N",
                            .type = PARAM_INTEGER,
                            .max = MAX_SIDE,
                            .preset = "0",
                            .help = "the pixels that neighbours share"}},
    .takes_float = true,
    .examples = {"tile=512x512:overlap=64"},
    .prepare = prepare_tile,
    .only_moves_pixels = always,
};
