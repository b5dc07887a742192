/* Filters on images in host memory. */
#include "api/filter.h"

#include "api/files.h"
#include "api/owner.h"
#include "api/pixels.h"
#include "formats/metadata/colour.h"
#include "plan/tiles.h"

cuimg_filter *cuimg_filter_parse(const char *steps, cuimg_error *error) {
    error = OR_ZEROS(cuimg_error, error);
    cuimg_filter *filter = allocate_zeroed(1, sizeof *filter, error);
    if (!filter)
        return NULL;
    filter->chain = chain_parse(steps, error);
    filter->plans = filter->chain ? plan_cache_create(filter->chain, error) : NULL;
    filter->resident = filter->plans ? resident_plans_create(filter->plans, error) : NULL;
    if (filter->resident)
        return filter;
    cuimg_filter_free(filter);
    return NULL;
}

void cuimg_filter_free(cuimg_filter *filter) {
    if (!filter)
        return;
    resident_plans_destroy(filter->resident);
    plan_cache_destroy(filter->plans);
    chain_free(filter->chain);
    free(filter);
}

bool cuimg_filter_reads_files(const cuimg_filter *filter) {
    for (int i = 0; i < filter->chain->count; i++) {
        const struct step *step = &filter->chain->steps[i];
        for (int j = 0; j < MAX_PARAMS; j++)
            if (step->args[j].given && step->kind->params[j].type == PARAM_FILE)
                return true;
    }
    return false;
}

struct recipe filter_recipe(const cuimg_context *context, const cuimg_filter *filter,
                            const cuimg_load_options *options) {
    return (struct recipe){.chain = filter->chain,
                           .read = import_load_options(context, options),
                           .no_orient = options->no_orient,
                           .one_page = options->page != 0,
                           .plans = filter->plans};
}

static const struct plan *take_plan(const cuimg_context *context, const cuimg_filter *filter,
                                    const cuimg_image *image, cuimg_error *error) {
    struct plan_request request = {.backend = context_backend(context),
                                   .max_pixels = context_max_pixels(context),
                                   .labels = owner_of(image)->labels,
                                   .draw = item_draw(0, 0)};
    struct buffer profile = {0};
    const bool ok =
        check_one_result(filter->chain, error) && import_shape(image->shape, &request.in, error) &&
        request_profile(&request, filter->chain, &owner_of(image)->metadata, &profile, error);
    const struct plan *plan = ok ? plan_cache_take(filter->plans, &request, error) : NULL;
    buffer_free(&profile);
    return plan;
}

bool cuimg_filter_shape(cuimg_context *context, const cuimg_filter *filter, cuimg_shape shape,
                        cuimg_shape *result, cuimg_error *error) {
    const struct plan *plan =
        take_plan(context, filter, &(cuimg_image){.shape = shape}, OR_ZEROS(cuimg_error, error));
    if (!plan)
        return false;
    *result = export_shape(plan->out);
    plan_cache_put_back(filter->plans, plan);
    return true;
}

/* Runs `plan` on `input`, whose metadata is that of `source`, into a new image. */
static bool derive_image(const cuimg_context *context, const struct plan *plan,
                         struct row_source *input, const struct cuimg_owner *source,
                         cuimg_image *result, cuimg_error *error) {
    cuimg_image image;
    if (!create_owned_image(plan->out, &image, error))
        return false;
    struct cuimg_owner *owner = image.owner;
    owner->edit = edit_after(source->edit, plan);
    owner->bilevel = plan->bilevel || (source->bilevel && plan->keeps_bilevel);
    owner->labels = source->labels;
    if (!metadata_copy(&owner->metadata, &source->metadata, error) ||
        !run_plan(context, plan, input, &owner->image.view, error)) {
        cuimg_image_free(&image);
        return false;
    }
    if (plan->made_srgb)
        colour_made_srgb(&owner->metadata);
    *result = image;
    return true;
}

bool cuimg_filter_run(cuimg_context *context, const cuimg_filter *filter, const cuimg_image *image,
                      cuimg_image *result, cuimg_error *error) {
    error = OR_ZEROS(cuimg_error, error);
    struct image in;
    const struct plan *plan =
        import_image(image, &in, error) ? take_plan(context, filter, image, error) : NULL;
    if (!plan)
        return false;
    cuimg_image original = *image;
    struct row_source rows = resident_rows(in.shape, in.view);
    const bool ok = derive_image(context, plan, &rows, owner_of(image), result, error);
    plan_cache_put_back(filter->plans, plan);
    if (ok && result == image)
        cuimg_image_free(&original);
    return ok;
}

static bool check_result(const struct plan *plan, struct shape shape, cuimg_error *error) {
    if (check_same_shape(plan->out, shape, CUIMG_ERROR_USAGE, error))
        return true;
    error_prefix(error, "the filter's result does not have the shape of the image given for it");
    return false;
}

bool cuimg_filter_into(cuimg_context *context, const cuimg_filter *filter, const cuimg_image *image,
                       const cuimg_image *result, cuimg_error *error) {
    error = OR_ZEROS(cuimg_error, error);
    struct image in, out;
    if (!import_image(image, &in, error) || !import_image(result, &out, error) ||
        !check_apart(&in, &out, error))
        return false;
    const struct plan *plan = take_plan(context, filter, image, error);
    if (!plan)
        return false;
    struct row_source rows = resident_rows(in.shape, in.view);
    const bool ok =
        check_result(plan, out.shape, error) && run_plan(context, plan, &rows, &out.view, error);
    plan_cache_put_back(filter->plans, plan);
    return ok;
}
