/* From file to file, by the same conversion as the command's. */
#include "api/files.h"
#include "api/filter.h"
#include "backend/conversion.h"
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

static bool convert(const cuimg_context *context, const struct converter *converter,
                    struct job *job) {
    struct conversion conversion;
    if (!conversion_open(&conversion, converter, job))
        return false;
    struct row_source *rows =
        context_rows(context, conversion.plan, conversion.decoder.rows, &job->error);
    const bool ok = rows && conversion_write(&conversion, converter, rows, job);
    rows_close(rows);
    conversion_close(&conversion, converter);
    return ok;
}

static bool convert_file(const cuimg_context *context, const struct converter *converter,
                         const char *input, struct job *job) {
    struct buffer file = {0};
    bool ok = read_file(input, &file, &job->error);
    job->input = buffer_bytes(&file);
    ok = ok && convert(context, converter, job);
    buffer_free(&file);
    return ok;
}

bool cuimg_filter_file(cuimg_context *context, const cuimg_filter *filter, const char *input,
                       const cuimg_load_options *load_options, const char *output,
                       const cuimg_save_options *save_options, cuimg_error *error) {
    error = OR_ZEROS(cuimg_error, error);
    load_options = OR_ZEROS(cuimg_load_options, load_options);
    save_options = OR_ZEROS(cuimg_save_options, save_options);
    struct recipe recipe = {.chain = filter->chain,
                            .read = import_load_options(context, load_options),
                            .no_orient = load_options->no_orient};
    struct watched_output watched = {
        {write_watched}, save_destination(output, save_options), false};
    struct job job = {.sink = &watched.sink, .pool = context_pool(context)};
    if (!import_save_options(save_options, output, &job.format, &recipe.write, error))
        return about_file(output, false, error);
    const struct converter converter = {
        .recipe = &recipe, .backend = context_backend(context), .plans = filter->plans};
    if (!convert_file(context, &converter, input, &job)) {
        output_discard(&watched.output);
        *error = job.error;
        return about_file(watched.failed ? output : input, false, error);
    }
    export_warnings(&job.warnings, save_options);
    return about_file(output, output_commit(&watched.output, error), error);
}
