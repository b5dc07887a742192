#include "plan/planner.h"

#include "core/scramble.h"
#include "formats/metadata/colour.h"
#include "ops/geometry/geometry.h"
#include "ops/point/depth.h"

/* Gives the steps the picture that the file stands for. */
static bool plan_input(struct plan *plan, const struct plan_request *request, cuimg_error *error) {
    plan->step = "orient";
    if (!request->no_orient &&
        !plan_orientation(plan, (enum orientation)request->orientation, error))
        return false;
    plan->step = "widen";
    if (request->widen && request->labels) /* class numbers stay as they are */
        plan->out.layout.white = full_white(request->in.layout.type);
    else if (request->widen && !plan_depth(plan, request->in.layout.type, error))
        return false;
    plan->counts_white = request->in.layout.white;
    return true;
}

static bool only_moves_pixels(const struct step *step) {
    return step->kind->only_moves_pixels && step->kind->only_moves_pixels(step);
}

static bool is_random(const struct step *step) {
    return step->kind->is_random && step->kind->is_random(step);
}

/* Gives the step samples that it can take, or refuses. */
static bool suit_samples(struct plan *plan, const struct step *step, cuimg_error *error) {
    if (plan->labels && !step->kind->takes_labels && !only_moves_pixels(step))
        return fail(error, CUIMG_ERROR_USAGE,
                    "would mix or change the samples, which are class labels");
    return step->kind->takes_float || plan_counts(plan, error);
}

static bool plan_step(struct plan *plan, const struct step *step, cuimg_error *error) {
    const struct step_kind *kind = step->kind;
    plan->step = kind->name;
    const int ops_before = plan->count;
    const bool was_bilevel = plan->bilevel,
               keeps_bilevel = kind->keeps_bilevel && kind->keeps_bilevel(step);
    const bool ok =
        suit_samples(plan, step, error) && (!kind->plan || kind->plan(step, plan, error));
    plan->keeps_bilevel &= keeps_bilevel || only_moves_pixels(step);
    if (keeps_bilevel)
        plan->bilevel = was_bilevel;
    else if (plan->count == ops_before) /* so that a step such as depth=8 asks for whole bytes */
        plan->bilevel = false;
    if (!ok)
        error_prefix(error, "%s", kind->name);
    return ok;
}

bool plan_chain(struct plan *plan, const struct chain *chain, const struct plan_request *request,
                cuimg_error *error) {
    *plan = plan_start(request->in, request->backend, request->max_pixels);
    plan->labels = request->labels;
    plan->no_orient = request->no_orient;
    plan->profile = request->profile;
    plan->draw = request->draw;
    plan->keeps_bilevel = true;
    bool ok = plan_input(plan, request, error);
    /* Other steps do not count, so that an image and its mask draw alike with different chains. */
    for (int i = 0, random_steps = 0; ok && i < chain->count; i++) {
        plan_seed_step(plan, random_steps);
        random_steps += is_random(&chain->steps[i]);
        ok = plan_step(plan, &chain->steps[i], error);
    }
    if (!ok)
        plan_free(plan);
    return ok;
}

struct edit edit_after(struct edit before, const struct plan *plan) {
    return (struct edit){
        .oriented = before.oriented,
        .transposed = before.transposed != plan->transposed,
        .new_values = before.new_values || !plan->keeps_bilevel,
        .transform = transform_then(before.transform, plan->transform),
        .scale_x = plan->scale_x * (plan->transposed ? before.scale_y : before.scale_x),
        .scale_y = plan->scale_y * (plan->transposed ? before.scale_x : before.scale_y),
        .layout = plan->out.layout,
        .width = plan->out.width,
        .height = plan->out.height,
    };
}

uint64_t item_draw(uint64_t seed, uint64_t key) {
    return scramble(scramble(seed) ^ key);
}

bool request_profile(struct plan_request *request, const struct chain *chain,
                     const struct metadata *metadata, struct buffer *profile, cuimg_error *error) {
    const struct step *step = chain->steps, *end = step + chain->count;
    while (step < end && !step->kind->reads_colours)
        step++;
    if (step == end)
        return true;
    const bool ok =
        colour_profile(metadata, colour_channels(request->in.layout.channels) == 1, profile, error);
    request->profile = buffer_bytes(profile);
    if (!ok)
        error_prefix(error, "%s", step->kind->name);
    return ok;
}

bool chain_only_moves_pixels(const struct chain *chain) {
    for (int i = 0; i < chain->count; i++)
        if (!only_moves_pixels(&chain->steps[i]))
            return false;
    return true;
}

bool chain_is_random(const struct chain *chain) {
    for (const struct step *step = chain->steps; step < chain->steps + chain->count; step++)
        if (is_random(step))
            return true;
    return false;
}
