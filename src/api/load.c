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

static bool load(const cuimg_context *context, struct recipe *recipe, enum backend backend,
                 struct given_file file, const cuimg_load_options *options, cuimg_image *image,
                 cuimg_error *error) {
    struct new_image made = {.destination = {.place = place_image}};
    struct job job = {
        .recipe = recipe, .destination = &made.destination, .pool = context_pool(context)};
    const bool ok = given_file_open(&file, options, &recipe->read, &job.error) &&
                    job_open(&job, &file.input, backend) &&
                    run_plan(context, job.plan, &job.rows, &job.pixels, &job.error) &&
                    describe_result(&made.image, &job);
    job_close(&job);
    given_file_close(&file);
    if (!ok) {
        cuimg_image_free(&made.image);
        *error = job.error;
        return about_file(file.path, false, error);
    }
    if (job.decoder.float64) {
        made.image.shape.width /= 2;
        made.image.shape.sample = CUIMG_F64;
    }
    *image = made.image;
    export_warnings(&job.warnings, &(cuimg_save_options){.warnings = options->warnings});
    return true;
}

static bool load_filtered(const cuimg_context *context, const cuimg_filter *filter,
                          struct given_file file, const cuimg_load_options *options, uint64_t seed,
                          cuimg_image *image, cuimg_error *error) {
    options = OR_ZEROS(cuimg_load_options, options);
    struct recipe recipe = filter_recipe(context, filter, options);
    recipe.seed = seed;
    return load(context, &recipe, context_backend(context), file, options, image,
                OR_ZEROS(cuimg_error, error));
}

static bool load_unfiltered(const cuimg_context *context, struct given_file file,
                            const cuimg_load_options *options, cuimg_image *image,
                            cuimg_error *error) {
    error = OR_ZEROS(cuimg_error, error);
    options = OR_ZEROS(cuimg_load_options, options);
    cuimg_filter *copy = cuimg_filter_parse("copy", error);
    if (!copy)
        return about_file(file.path, false, error);
    struct recipe recipe = filter_recipe(context, copy, options);
    recipe.read.reading = READ_IMAGE;
    recipe.read.keep_float64 = options->exact;
    const bool ok = load(context, &recipe, BACKEND_CPU, file, options, image, error);
    cuimg_filter_free(copy);
    return ok;
}

bool cuimg_load(cuimg_context *context, const char *path, const cuimg_load_options *options,
                cuimg_image *image, cuimg_error *error) {
    return load_unfiltered(context, (struct given_file){.path = path}, options, image, error);
}

bool cuimg_load_memory(cuimg_context *context, const void *data, size_t size,
                       const cuimg_load_options *options, cuimg_image *image, cuimg_error *error) {
    return load_unfiltered(context, (struct given_file){.bytes = {data, size}}, options, image,
                           error);
}

bool cuimg_load_entry(cuimg_context *context, cuimg_entry *entry, const cuimg_load_options *options,
                      cuimg_image *image, cuimg_error *error) {
    return load_unfiltered(context, (struct given_file){.entry = entry}, options, image, error);
}

bool cuimg_filter_load(cuimg_context *context, const cuimg_filter *filter, const char *path,
                       const cuimg_load_options *options, uint64_t seed, cuimg_image *image,
                       cuimg_error *error) {
    return load_filtered(context, filter, (struct given_file){.path = path}, options, seed, image,
                         error);
}

bool cuimg_filter_load_memory(cuimg_context *context, const cuimg_filter *filter, const void *data,
                              size_t size, const cuimg_load_options *options, uint64_t seed,
                              cuimg_image *image, cuimg_error *error) {
    return load_filtered(context, filter, (struct given_file){.bytes = {data, size}}, options, seed,
                         image, error);
}
