/* From file to file, by the same job as the command's. */
#include "api/files.h"
#include "api/filter.h"
#include "core/path.h"
#include "run/batch/paths.h"

bool cuimg_filter_file(cuimg_context *context, const cuimg_filter *filter, const char *input,
                       const cuimg_load_options *load_options, const char *output,
                       const cuimg_save_options *save_options, cuimg_error *error) {
    error = OR_ZEROS(cuimg_error, error);
    load_options = OR_ZEROS(cuimg_load_options, load_options);
    save_options = OR_ZEROS(cuimg_save_options, save_options);
    struct recipe recipe = filter_recipe(context, filter, load_options);
    struct output written = save_destination(output, save_options);
    struct destination destination = {.sink = &written.sink};
    struct job job = {.recipe = &recipe,
                      .destination = &destination,
                      .key = draw_key(last_component(input)),
                      .pool = context_pool(context)};
    if (!import_save_options(save_options, output, &destination.format, &recipe.write, error))
        return about_file(output, false, error);
    struct given_file file = {.path = input};
    const bool opened = given_file_open(&file, load_options, &recipe.read, &job.error);
    const bool ok = opened && job_open(&job, &file.input, context_backend(context)) &&
                    job_run(&job, context_gpu(context));
    job_close(&job);
    given_file_close(&file);
    if (!ok) {
        output_discard(&written);
        *error = job.error;
        return about_file(opened && job_failed_in_writing(&job) ? output : input, false, error);
    }
    export_warnings(&job.warnings, save_options);
    export_warnings(&job.warnings, &(cuimg_save_options){.warnings = load_options->warnings});
    return about_file(output, output_commit(&written, error), error);
}
