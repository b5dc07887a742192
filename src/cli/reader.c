#include "cli/reader.h"

#include "api/context.h"
#include "api/pixels.h"
#include "core/input.h"
#include "core/resources.h"

/* Leaves the files' own bytes room within 2 GiB. A claim that is the only one may exceed it. */
static const int64_t MEMORY_BUDGET = INT64_C(3) << 29;

bool reader_fail(struct reader *reader, const char *name, const cuimg_error *error) {
    reader->exit_code = worse_exit_code(reader->exit_code, say_failure(name, error));
    return false;
}

void report_failed_file(struct reader *reader, const char *path, const cuimg_error *error) {
    reader_fail(reader, path, error);
    if (!reader->options->json)
        return;
    struct json json = json_begin_line(stdout);
    json_string(&json, "file", path);
    json_bool(&json, "ok", false);
    json_string(&json, "error", explain(error).text);
    json_end_line(&json);
}

void json_layout(struct json *json, cuimg_shape shape) {
    json_integer(json, "channels", shape.channels);
    json_integer(json, "depth", (int64_t)CHAR_BIT * sample_bytes((enum sample_type)shape.sample));
    json_integer(json, "maxval", white_of(shape));
}

bool reader_open(struct reader *reader, const struct options *options, bool use_gpu) {
    *reader =
        (struct reader){.options = options,
                        .load_options = options->load,
                        .gpu_turn = PTHREAD_MUTEX_INITIALIZER,
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .memory_returned = PTHREAD_COND_INITIALIZER,
                        .budget = (uint64_t)min64(MEMORY_BUDGET, (int64_t)(memory_limit() / 2))};
    const cuimg_context_options cpu = {.threads = options->threads,
                                       .max_pixels = options->max_pixels};
    const cuimg_context_options gpu = {.threads = 1,
                                       .max_pixels = options->max_pixels,
                                       .use_gpu = true,
                                       .gpu_index = options->device.index,
                                       .gpu_memory = options->gpu_memory};
    cuimg_error error;
    reader->cpu = cuimg_context_create(&cpu, &error);
    if (reader->cpu && use_gpu)
        reader->gpu = cuimg_context_create(&gpu, &error);
    if (!(use_gpu ? reader->gpu : reader->cpu))
        return reader_fail(reader, NULL, &error);
    say_detail("working on %d CPU thread%s", options->threads, options->threads == 1 ? "" : "s");
    if (use_gpu)
        say_detail("working on cuda:%d, as asked", options->device.index);
    return true;
}

bool reader_list(struct reader *reader, char *const *inputs, int count) {
    cuimg_error error;
    reader->inputs = list_images(inputs, count, NULL, context_pool(reader->cpu), &error);
    if (!reader->inputs)
        return reader_fail(reader, NULL, &error);
    if (listing_count(reader->inputs) > 0)
        return true;
    error_set(&error, CUIMG_ERROR_IO, "no image was found");
    return reader_fail(reader, count == 1 ? inputs[0] : NULL, &error);
}

/* Files and the work within each share one pool, so that one large file gets every core too. */
bool reader_run(struct reader *reader, const struct ordered_loop *loop) {
    cuimg_error error;
    return run_in_order(context_pool(reader->cpu), loop, &error) ||
           reader_fail(reader, NULL, &error);
}

enum exit_code reader_close(struct reader *reader) {
    listing_free(reader->inputs);
    cuimg_context_free(reader->gpu);
    cuimg_context_free(reader->cpu);
    return reader->exit_code;
}

static bool claim_memory(struct reader *reader, const struct buffer *file, int copies,
                         uint64_t *bytes, cuimg_error *error) {
    cuimg_file_info info;
    if (!cuimg_inspect_memory(reader->cpu, file->data, file->size, &reader->load_options, false,
                              &info, error))
        return false;
    *bytes = (uint64_t)copies * cuimg_row_size(info.shape) * (uint64_t)info.shape.height;
    pthread_mutex_lock(&reader->lock);
    while (reader->claimed_bytes > 0 && reader->claimed_bytes + *bytes > reader->budget)
        pthread_cond_wait(&reader->memory_returned, &reader->lock);
    reader->claimed_bytes += *bytes;
    pthread_mutex_unlock(&reader->lock);
    return true;
}

bool input_fetch(struct reader *reader, const char *path, int copies, struct fetched *input,
                 cuimg_error *error) {
    *input = (struct fetched){0};
    return read_file(unless_standard(path), &input->file, error) &&
           (copies == 0 ||
            claim_memory(reader, &input->file, copies, &input->claimed_bytes, error));
}

bool input_decode(const struct reader *reader, struct fetched *input, cuimg_error *error) {
    const bool ok = cuimg_load_memory(reader->cpu, input->file.data, input->file.size,
                                      &reader->load_options, &input->image, error);
    buffer_free(&input->file);
    return ok;
}

void input_release(struct reader *reader, struct fetched *input) {
    buffer_free(&input->file);
    cuimg_image_free(&input->image);
    pthread_mutex_lock(&reader->lock);
    reader->claimed_bytes -= input->claimed_bytes;
    pthread_cond_broadcast(&reader->memory_returned);
    pthread_mutex_unlock(&reader->lock);
}
