#include "plan/planner.h"

#include "formats/metadata/colour.h"
#include "ops/geometry/geometry.h"
#include "ops/point/depth.h"

/* Gives the steps the picture that the file stands for. */
static bool plan_input(struct plan *plan, const struct plan_request *request, cuimg_error *error) {
    plan->step = "orient";
    if (!plan_orientation(plan, (enum orientation)request->orientation, error))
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

/* Gives the step samples that it can take, or refuses. */
static bool admit(struct plan *plan, const struct step *step, cuimg_error *error) {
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
    const bool ok = admit(plan, step, error) && kind->plan(step, plan, error);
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
    plan->profile = request->profile;
    plan->draw = request->draw;
    plan->keeps_bilevel = true;
    bool ok = plan_input(plan, request, error);
    for (int i = 0; ok && i < chain->count; i++) {
        plan_seed_step(plan, i);
        ok = plan_step(plan, &chain->steps[i], error);
    }
    if (!ok)
        plan_free(plan);
    return ok;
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
        if (step->kind->is_random && step->kind->is_random(step))
            return true;
    return false;
}
