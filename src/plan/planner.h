/* From a chain of steps to a plan of operations. */
#pragma once

#include "formats/metadata/metadata.h"
#include "plan/chain.h"

/* All that a plan depends on besides its chain. */
struct plan_request {
    struct shape in;
    enum backend backend;
    uint64_t max_pixels;
    int orientation;      /* EXIF's 2 to 8: turn the picture upright first */
    bool no_orient;       /* ignore that, and the orientation of any file that a step names */
    bool widen;           /* first stretch a white below the full range to the full range */
    bool labels;          /* as in the plan */
    uint64_t draw;        /* likewise */
    struct bytes profile; /* ICC, of the input's colours; empty for sRGB */
};

/* For request->draw. `key` tells an item from the others of its run. */
uint64_t item_draw(uint64_t seed, uint64_t key);

/* Sets request->profile, if the chain needs it, to what the metadata says of request->in. It lies
 * in the empty `profile`, which the caller frees in any case. */
bool request_profile(struct plan_request *request, const struct chain *chain,
                     const struct metadata *metadata, struct buffer *profile, cuimg_error *error);

/* On failure there is nothing to free. */
bool plan_chain(struct plan *plan, const struct chain *chain, const struct plan_request *request,
                cuimg_error *error);

/* What has been done to a picture, once the plan has followed `before`. */
struct edit edit_after(struct edit before, const struct plan *plan);

bool chain_only_moves_pixels(const struct chain *chain);
bool chain_is_random(const struct chain *chain);
