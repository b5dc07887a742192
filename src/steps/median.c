#include "ops/neighbour/filters.h"
#include "steps/step.h"

static bool plan_step(const struct step *step, struct plan *plan, cuimg_error *error) {
    return plan_median(plan, step->args[0].choice + 1, error);
}

static const char *const sides[] = {"3", "5", "7", NULL};
static const char *const only_border[] = {"replicate", NULL};

const struct step_kind median_step = {
    .name = "median",
    .summary = "remove specks and keep edges",
    .definition = "Each sample becomes the middle value of the square around it, exactly. Every "
                  "channel, alpha too, is treated on its own, and the edge pixels repeat beyond "
                  "the image. Equal to OpenCV's medianBlur.",
    .params = {{.type = PARAM_CHOICE,
                .choices = sides,
                .required = true,
                .help = "the side of the square"},
               {.key = "border",
                .type = PARAM_CHOICE,
                .choices = only_border,
                .preset = "replicate",
                .help = "beyond the edge: repeat it"}},
    .takes_float = true,
    .examples = {"median=3", "median=5", "median=7"},
    .plan = plan_step,
};
