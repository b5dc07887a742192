#include "cli/reader.h"

#include <limits.h>

bool reader_fail(struct reader *reader, const char *name, const cuimg_error *error) {
    say_error("%s%s%s", name ? name : "", name ? ": " : "",
              explain(error, reader->options->command).text);
    reader->exit_code = worse_exit_code(reader->exit_code, exit_code_of(error));
    return false;
}

void report_failed_file(struct reader *reader, const char *path, const cuimg_error *error,
                        const cuimg_warnings *warnings) {
    reader_fail(reader, path, error);
    if (!reader->options->json)
        return;
    struct json json = json_begin_line(stdout);
    json_string(&json, "file", path);
    json_bool(&json, "ok", false);
    json_string(&json, "error", explain(error, reader->options->command).text);
    json_warnings(&json, warnings);
    json_end_line(&json);
}

int sample_bits(cuimg_shape shape) {
    return CHAR_BIT * (int)cuimg_row_size((cuimg_shape){1, 1, 1, shape.sample, 0});
}

void json_layout(struct json *json, cuimg_shape shape) {
    json_integer(json, "channels", shape.channels);
    json_integer(json, "depth", sample_bits(shape));
    json_integer(json, "maxval", cuimg_white(shape));
}

bool reader_open(struct reader *reader, const struct options *options, bool use_gpu) {
    *reader = (struct reader){.options = options, .gpu_lock = PTHREAD_MUTEX_INITIALIZER};
    const cuimg_context_options cpu = {.threads = options->runner.threads,
                                       .max_pixels = options->runner.max_pixels};
    const cuimg_context_options gpu = {.threads = 1,
                                       .max_pixels = options->runner.max_pixels,
                                       .use_gpu = true,
                                       .gpu_index = options->runner.gpu_index,
                                       .gpu_memory = options->runner.gpu_memory};
    cuimg_error error;
    reader->cpu = cuimg_context_create(&cpu, &error);
    if (reader->cpu && use_gpu)
        reader->gpu = cuimg_context_create(&gpu, &error);
    if (!(use_gpu ? reader->gpu : reader->cpu))
        return reader_fail(reader, NULL, &error);
    say_detail("working on %d CPU thread%s", options->runner.threads,
               options->runner.threads == 1 ? "" : "s");
    if (use_gpu)
        say_detail("working on cuda:%d, as asked", options->runner.gpu_index);
    return true;
}

bool reader_list(struct reader *reader, char *const *inputs, int count) {
    cuimg_error error;
    reader->inputs =
        cuimg_list_images(reader->cpu, (const char *const *)inputs, count, NULL, &error);
    if (!reader->inputs)
        return reader_fail(reader, NULL, &error);
    if (cuimg_listing_count(reader->inputs) > 0)
        return true;
    set_failure(&error, CUIMG_ERROR_IO, "no image was found");
    return reader_fail(reader, count == 1 ? inputs[0] : NULL, &error);
}

bool reader_run(struct reader *reader, const cuimg_loop *loop) {
    cuimg_error error;
    return cuimg_for_each(reader->cpu, loop, &error) || reader_fail(reader, NULL, &error);
}

enum exit_code reader_close(struct reader *reader) {
    cuimg_listing_free(reader->inputs);
    cuimg_context_free(reader->gpu);
    cuimg_context_free(reader->cpu);
    return reader->exit_code;
}
