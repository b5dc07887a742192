#include "ops/neighbour/median.h"

#include "kernels/ops/neighbour/median.h"
#include "ops/neighbour/neighbourhood.h"
#include "steps/step.h"

static void median_cpu(const struct op *op, const struct task *task, void *scratch) {
    (op->in.layout.type == SAMPLE_U8 ? median_8_bit : median_16_bit)(op, task, scratch);
}

static const struct op_kind median_op = {.name = "median",
                                         .input_rows = rows_within_radius,
                                         .cpu = median_cpu,
                                         .gpu = ON_GPU(launch_median)};

static bool plan_median(const struct step *step, struct plan *plan, cuimg_error *error) {
    const int radius = step->args[0].choice + 1;
    struct op *op = plan_neighbourhood(plan, &median_op, radius, error);
    struct median_params *params = op ? op_add_params(op, sizeof *params, error) : NULL;
    if (params)
        params->radius = radius;
    return params != NULL;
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
    .examples = {"median=3", "median=5", "median=7"},
    .plan = plan_median,
};
