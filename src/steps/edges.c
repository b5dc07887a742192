#include "ops/neighbour/filters.h"
#include "steps/step.h"

static bool plan_step(const struct step *step, struct plan *plan, cuimg_error *error) {
    return plan_edges(plan, (enum border)step->args[0].choice, error);
}

const struct step_kind edges_step = {
    .name = "edges",
    .summary = "the strength of edges",
    .definition = "Each colour sample becomes sqrt(gx^2 + gy^2) / 4, where gx and gy are the 3x3 "
                  "Sobel gradients, so that a straight step from black to white gives white. "
                  "Alpha is copied. With border=skip, taps outside the image add nothing. Within "
                  "1 of the exact result.",
    .params = {BORDER_PARAM("mirror")},
    .takes_float = true,
    .examples = {"edges", "edges:border=skip", "edges:border=replicate"},
    .plan = plan_step,
};
