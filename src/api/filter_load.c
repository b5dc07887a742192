/* From a file to pixels, by the same job as the command's. */
#include "api/files.h"
#include "api/filter.h"
#include "api/owner.h"

struct new_image {
    struct destination destination;
    cuimg_image image;
};

static bool place_image(struct destination *destination, struct shape shape, struct view *pixels,
                        cuimg_error *error) {
    cuimg_image *image = &((struct new_image *)destination)->image;
    cuimg_image_free(image);
    if (!create_owned_image(shape, image, error))
        return false;
    *pixels = image->owner->image.view;
    return true;
}

static bool load(const cuimg_context *context, const cuimg_filter *filter, struct input *input,
                 const cuimg_load_options *options, uint64_t seed, cuimg_image *image,
                 cuimg_error *error) {
    options = OR_ZEROS(cuimg_load_options, options);
    struct recipe recipe = filter_recipe(context, filter, options);
    recipe.seed = seed;
    struct new_image made = {.destination = {.place = place_image}};
    struct job job = {
        .recipe = &recipe, .destination = &made.destination, .pool = context_pool(context)};
    const bool ok = job_open(&job, input, context_backend(context)) &&
                    run_plan(context, job.plan, job.decoder.rows, &job.pixels, &job.error) &&
                    metadata_copy(&made.image.owner->metadata, &job.decoder.metadata, &job.error);
    job_close(&job);
    if (!ok) {
        cuimg_image_free(&made.image);
        *error = job.error;
        return false;
    }
    made.image.owner->edit = job.edit;
    made.image.owner->bilevel = job.write.bilevel;
    made.image.owner->labels = options->labels;
    *image = made.image;
    export_warnings(&job.warnings, &(cuimg_save_options){.warnings = options->warnings});
    return true;
}

bool cuimg_filter_load(cuimg_context *context, const cuimg_filter *filter, const char *path,
                       const cuimg_load_options *options, uint64_t seed, cuimg_image *image,
                       cuimg_error *error) {
    error = OR_ZEROS(cuimg_error, error);
    struct buffer file = {0};
    struct input input;
    const bool ok = input_open(&input, path, &file, error) &&
                    load(context, filter, &input, options, seed, image, error);
    input_close(&input);
    buffer_free(&file);
    return about_file(path, ok, error);
}

bool cuimg_filter_load_memory(cuimg_context *context, const cuimg_filter *filter, const void *data,
                              size_t size, const cuimg_load_options *options, uint64_t seed,
                              cuimg_image *image, cuimg_error *error) {
    struct input input = input_of_memory((struct bytes){data, size});
    return load(context, filter, &input, options, seed, image, OR_ZEROS(cuimg_error, error));
}
