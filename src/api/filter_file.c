/* From file to file, by the same job as the command's. */
#include "api/files.h"
#include "api/filter.h"
#include "core/input.h"

/* Lets an error be put down to the output rather than the input. */
struct watched_output {
    struct sink sink;
    struct output output;
    bool failed;
};

static bool write_watched(struct sink *sink, const void *data, size_t size, cuimg_error *error) {
    struct watched_output *watched = (struct watched_output *)sink;
    watched->failed |= !sink_write(&watched->output.sink, data, size, error);
    return !watched->failed;
}

static bool rewrite_watched(struct sink *sink, const void *data, size_t size, cuimg_error *error) {
    struct watched_output *watched = (struct watched_output *)sink;
    watched->failed |= !sink_rewrite_start(&watched->output.sink, data, size, error);
    return !watched->failed;
}

static bool convert(const cuimg_context *context, const char *path, struct job *job) {
    struct buffer buffer = {0};
    struct input input;
    const bool ok = input_open(&input, path, &buffer, &job->error) &&
                    job_open(job, &input, context_backend(context)) &&
                    job_run(job, context_gpu(context));
    job_close(job);
    input_close(&input);
    buffer_free(&buffer);
    return ok;
}

bool cuimg_filter_file(cuimg_context *context, const cuimg_filter *filter, const char *input,
                       const cuimg_load_options *load_options, const char *output,
                       const cuimg_save_options *save_options, cuimg_error *error) {
    error = OR_ZEROS(cuimg_error, error);
    load_options = OR_ZEROS(cuimg_load_options, load_options);
    save_options = OR_ZEROS(cuimg_save_options, save_options);
    struct recipe recipe = filter_recipe(context, filter, load_options);
    struct watched_output watched = {
        {write_watched, rewrite_watched}, save_destination(output, save_options), false};
    struct destination destination = {.sink = &watched.sink};
    struct job job = {
        .recipe = &recipe, .destination = &destination, .pool = context_pool(context)};
    if (!import_save_options(save_options, output, &destination.format, &recipe.write, error))
        return about_file(output, false, error);
    if (!convert(context, input, &job)) {
        output_discard(&watched.output);
        *error = job.error;
        return about_file(watched.failed ? output : input, false, error);
    }
    export_warnings(&job.warnings, save_options);
    export_warnings(&job.warnings, &(cuimg_save_options){.warnings = load_options->warnings});
    return about_file(output, output_commit(&watched.output, error), error);
}
