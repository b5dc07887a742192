/* cuimg stats INPUT... */
#include <inttypes.h>

#include "cli/line_sums.h"
#include "cli/operands.h"

struct measurement {
    cuimg_shape shape;
    cuimg_statistics statistics;
    double *line_sums; /* with --rows or --columns, in place of the statistics */
};

/* A file is pooled only with those whose channels and counts mean the same. */
struct total {
    cuimg_shape layout; /* its width and height mean nothing */
    int64_t images;
    cuimg_statistics statistics;
};

struct stats_run {
    struct reader reader;
    struct total *totals;
    size_t total_count;
};

static int64_t line_count(const struct options *options, cuimg_shape shape) {
    return options->rows ? shape.height : shape.width;
}

static bool measure_on(cuimg_context *context, const struct options *options,
                       const cuimg_image *image, struct measurement *result, cuimg_error *error) {
    result->shape = image->shape;
    if (!options->rows && !options->columns)
        return cuimg_measure(context, image, &result->statistics, error);
    result->line_sums =
        calloc((size_t)(line_count(options, image->shape) * image->shape.channels), sizeof(double));
    if (!result->line_sums)
        return out_of_memory(error);
    return cuimg_sum_lines(context, image, options->rows ? CUIMG_ROWS : CUIMG_COLUMNS,
                           result->line_sums, error);
}

static bool measure_image(struct reader *reader, const cuimg_image *image,
                          struct measurement *result, cuimg_error *error) {
    if (!reader->gpu)
        return measure_on(reader->cpu, reader->options, image, result, error);
    pthread_mutex_lock(&reader->gpu_lock);
    const bool ok = measure_on(reader->gpu, reader->options, image, result, error);
    pthread_mutex_unlock(&reader->gpu_lock);
    return ok;
}

static bool load_and_measure(void *context, struct input_file *input, cuimg_claim *claim,
                             void *result, cuimg_error *error) {
    struct reader *reader = &((struct stats_run *)context)->reader;
    struct measurement *measurement = result;
    cuimg_claim_memory(claim, input_file_loading_bytes(input));
    if (input_file_load(input, reader, error) &&
        measure_image(reader, &input->image, measurement, error))
        return true;
    free(measurement->line_sums);
    return false;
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

static void report_statistics(const struct options *options, const struct subject *subject,
                              const struct measurement *measurement) {
    if (options->json) {
        struct json json = json_begin_about(subject);
        json_bool(&json, "ok", true);
        json_integer(&json, "width", measurement->shape.width);
        json_integer(&json, "height", measurement->shape.height);
        json_statistics(&json, measurement->shape, &measurement->statistics);
        json_warnings(&json, subject->warnings);
        json_end_line(&json);
    } else {
        print_about(subject, cuimg_describe_shape(measurement->shape).whole);
        print_channels(&measurement->statistics);
    }
}

static void report_total(const struct options *options, const struct total *total) {
    if (options->json) {
        struct json json = json_begin_line(stdout);
        json_bool(&json, "summary", true);
        json_integer(&json, options->runner.pages ? "pages" : "files", total->images);
        json_statistics(&json, total->layout, &total->statistics);
        json_end_line(&json);
    } else {
        print_line(stdout,
                   "over all %s %s (%" PRId64 "):", cuimg_describe_shape(total->layout).layout,
                   options->runner.pages ? "pages" : "files", total->images);
        print_channels(&total->statistics);
    }
}

static bool add_to_totals(struct stats_run *run, const struct measurement *measurement,
                          cuimg_error *error) {
    const cuimg_shape shape = measurement->shape;
    for (size_t i = 0; i < run->total_count; i++) {
        struct total *total = &run->totals[i];
        if (total->layout.channels == shape.channels && total->layout.sample == shape.sample &&
            total->layout.maxval == shape.maxval) {
            total->images++;
            cuimg_statistics_merge(&total->statistics, &measurement->statistics);
            return true;
        }
    }
    struct total *totals = reallocarray(run->totals, run->total_count + 1, sizeof *totals);
    if (!totals)
        return out_of_memory(error);
    run->totals = totals;
    totals[run->total_count++] = (struct total){shape, 1, measurement->statistics};
    return true;
}

static void report_image(void *context, const struct subject *subject, void *result) {
    struct stats_run *run = context;
    const struct options *options = run->reader.options;
    struct measurement *measurement = result;
    cuimg_error error;
    if (measurement->line_sums)
        print_line_sums(options, subject, measurement->line_sums,
                        line_count(options, measurement->shape), measurement->shape.channels);
    else if (add_to_totals(run, measurement, &error))
        report_statistics(options, subject, measurement);
    else
        report_failed_file(&run->reader, subject->path, &error, subject->warnings);
    free(measurement->line_sums);
}

static void measure_inputs(struct stats_run *run) {
    const struct options *options = run->reader.options;
    if ((options->rows || options->columns) && !options->json)
        print_line_sums_header(options);
    for_each_image(&(struct image_loop){&run->reader, sizeof(struct measurement), run,
                                        load_and_measure, report_image});
    if (options->operand_count > 1 || names_tree(options->operands[0]) || options->runner.pages)
        for (size_t i = 0; i < run->total_count; i++)
            report_total(options, &run->totals[i]);
    free(run->totals);
}

enum exit_code stats_command(const struct options *options) {
    if (options->rows && options->columns) {
        say_error("--rows and --columns would share one table; give one of them");
        return EXIT_USAGE;
    }
    /* Decoding takes far longer than summing, so by itself the GPU would never repay its start. */
    struct stats_run run = {0};
    if (reader_open(&run.reader, options, options->runner.device == CUIMG_DEVICE_CUDA) &&
        reader_list(&run.reader, options->operands, options->operand_count))
        measure_inputs(&run);
    return reader_close(&run.reader);
}
