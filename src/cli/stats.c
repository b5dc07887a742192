/* cuimg stats INPUT... */
#include <inttypes.h>

#include "cli/fetched.h"
#include "cli/line_sums.h"
#include "cli/operands.h"

struct measurement {
    bool ok;
    cuimg_error error;
    cuimg_warnings warnings;
    cuimg_shape shape;
    cuimg_statistics statistics;
    double *line_sums; /* with --rows or --columns, in place of the statistics */
};

/* A file is pooled only with those whose channels and counts mean the same. */
struct total {
    cuimg_shape layout; /* its width and height mean nothing */
    int64_t files;
    cuimg_statistics statistics;
};

struct census {
    struct reader reader;
    struct total *totals;
    size_t total_count;
};

static int64_t line_count(const struct options *options, cuimg_shape shape) {
    return options->rows ? shape.height : shape.width;
}

static bool measure_on(cuimg_context *context, const struct options *options,
                       const cuimg_image *image, struct measurement *result) {
    result->shape = image->shape;
    if (!options->rows && !options->columns)
        return cuimg_measure(context, image, &result->statistics, &result->error);
    result->line_sums =
        calloc((size_t)(line_count(options, image->shape) * image->shape.channels), sizeof(double));
    if (!result->line_sums)
        return out_of_memory(&result->error);
    return cuimg_sum_lines(context, image, options->rows ? CUIMG_ROWS : CUIMG_COLUMNS,
                           result->line_sums, &result->error);
}

static bool measure_image(struct reader *reader, const cuimg_image *image,
                          struct measurement *result) {
    if (!reader->gpu)
        return measure_on(reader->cpu, reader->options, image, result);
    pthread_mutex_lock(&reader->gpu_turn);
    const bool ok = measure_on(reader->gpu, reader->options, image, result);
    pthread_mutex_unlock(&reader->gpu_turn);
    return ok;
}

static void measure_file(void *context, int64_t index, void *result, cuimg_claim *claim) {
    struct reader *reader = &((struct census *)context)->reader;
    struct measurement *measurement = result;
    char path[CUIMG_PATH_SIZE];
    cuimg_listing_path(reader->inputs, index, path);
    struct fetched input = {.path = path, .warnings = &measurement->warnings};
    cuimg_error *error = &measurement->error;
    if (cuimg_listing_readable(reader->inputs, index, error) &&
        fetched_examine(&input, reader, claim, error)) {
        cuimg_claim_memory(claim, fetched_loading_bytes(&input));
        measurement->ok =
            fetched_load(&input, reader, error) && measure_image(reader, &input.image, measurement);
    }
    fetched_free(&input);
}

static void json_statistics(struct json *json, cuimg_shape layout,
                            const cuimg_statistics *statistics) {
    json_layout(json, layout);
    json_integer(json, "pixels", statistics->pixels);
    json_numbers(json, "min", statistics->min, statistics->channels);
    json_numbers(json, "max", statistics->max, statistics->channels);
    json_numbers(json, "mean", statistics->mean, statistics->channels);
    json_numbers(json, "deviation", statistics->deviation, statistics->channels);
}

static void print_channels(const cuimg_statistics *statistics) {
    static const char *const COLOURS[] = {"red", "green", "blue"};
    const int colours = statistics->channels < 3 ? 1 : 3;
    for (int c = 0; c < statistics->channels; c++) {
        const char *colour = colours == 1 ? "gray" : COLOURS[c % colours];
        print_line(stdout, "  %-5s  min %-6.9g max %-6.9g mean %-10.7g deviation %.7g",
                   c < colours ? colour : "alpha", statistics->min[c], statistics->max[c],
                   statistics->mean[c], statistics->deviation[c]);
    }
}

static void report_statistics(const struct options *options, const char *path,
                              const struct measurement *measurement) {
    if (options->json) {
        struct json json = json_begin_line(stdout);
        json_string(&json, "file", path);
        json_bool(&json, "ok", true);
        json_integer(&json, "width", measurement->shape.width);
        json_integer(&json, "height", measurement->shape.height);
        json_statistics(&json, measurement->shape, &measurement->statistics);
        json_warnings(&json, &measurement->warnings);
        json_end_line(&json);
    } else {
        print_line(stdout, "%s: %s", path, cuimg_describe_shape(measurement->shape).whole);
        print_channels(&measurement->statistics);
    }
}

static void report_total(const struct options *options, const struct total *total) {
    if (options->json) {
        struct json json = json_begin_line(stdout);
        json_bool(&json, "summary", true);
        json_integer(&json, "files", total->files);
        json_statistics(&json, total->layout, &total->statistics);
        json_end_line(&json);
    } else {
        print_line(stdout,
                   "over all %s files (%" PRId64 "):", cuimg_describe_shape(total->layout).layout,
                   total->files);
        print_channels(&total->statistics);
    }
}

static bool add_to_totals(struct census *census, struct measurement *measurement) {
    const cuimg_shape shape = measurement->shape;
    for (size_t i = 0; i < census->total_count; i++) {
        struct total *total = &census->totals[i];
        if (total->layout.channels == shape.channels && total->layout.sample == shape.sample &&
            total->layout.maxval == shape.maxval) {
            total->files++;
            cuimg_statistics_merge(&total->statistics, &measurement->statistics);
            return true;
        }
    }
    struct total *totals = reallocarray(census->totals, census->total_count + 1, sizeof *totals);
    if (!totals)
        return out_of_memory(&measurement->error);
    census->totals = totals;
    totals[census->total_count++] = (struct total){shape, 1, measurement->statistics};
    return true;
}

static void report_file(void *context, int64_t index, void *result) {
    struct census *census = context;
    const struct options *options = census->reader.options;
    struct measurement *measurement = result;
    char path[CUIMG_PATH_SIZE];
    cuimg_listing_path(census->reader.inputs, index, path);
    say_warnings(path, &measurement->warnings);
    if (measurement->ok && measurement->line_sums)
        print_line_sums(options, path, &measurement->warnings, measurement->line_sums,
                        line_count(options, measurement->shape), measurement->shape.channels);
    else if (measurement->ok && add_to_totals(census, measurement))
        report_statistics(options, path, measurement);
    else
        report_failed_file(&census->reader, path, &measurement->error, &measurement->warnings);
    free(measurement->line_sums);
}

static void take_census(struct census *census) {
    struct reader *reader = &census->reader;
    const struct options *options = reader->options;
    if ((options->rows || options->columns) && !options->json)
        puts(LINE_SUMS_HEADER);
    reader_run(reader,
               &(cuimg_loop){cuimg_listing_count(reader->inputs), sizeof(struct measurement),
                             census, measure_file, report_file});
    if (options->operand_count > 1 || names_directory(options->operands[0]))
        for (size_t i = 0; i < census->total_count; i++)
            report_total(options, &census->totals[i]);
    free(census->totals);
}

enum exit_code stats_command(const struct options *options) {
    if (options->rows && options->columns) {
        say_error("--rows and --columns would share one table; give one of them");
        return EXIT_USAGE;
    }
    /* Decoding takes far longer than summing, so by itself the GPU would never repay its start. */
    struct census census = {0};
    if (reader_open(&census.reader, options, options->runner.device == CUIMG_DEVICE_CUDA) &&
        reader_list(&census.reader, options->operands, options->operand_count))
        take_census(&census);
    return reader_close(&census.reader);
}
