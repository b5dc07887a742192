/* cuimg verify STEPS INPUT... */
#include "cli/verdict.h"

/* The input, and the result from each back end. */
enum { IMAGES_HELD = 3 };

struct verification {
    struct reader reader;
    const cuimg_filter *filter;
    struct tally tally;
};

static bool run_on_gpu(struct reader *reader, const cuimg_filter *filter, const cuimg_image *image,
                       cuimg_image *result, cuimg_error *error) {
    pthread_mutex_lock(&reader->gpu_turn);
    const bool ok = cuimg_filter_run(reader->gpu, filter, image, result, error);
    pthread_mutex_unlock(&reader->gpu_turn);
    return ok;
}

static void verify_file(void *context, int64_t index, void *result) {
    struct verification *verification = context;
    struct reader *reader = &verification->reader;
    const cuimg_filter *filter = verification->filter;
    struct verdict *verdict = result;
    char path[PATH_MAX];
    listing_path(reader->inputs, index, path);
    struct input input = {0};
    cuimg_image on_gpu = {0}, on_cpu = {0};
    if (listing_readable(reader->inputs, index, &verdict->error) &&
        input_fetch(reader, path, IMAGES_HELD, &input, &verdict->error) &&
        input_decode(reader, &input, &verdict->error) &&
        run_on_gpu(reader, filter, &input.image, &on_gpu, &verdict->error) &&
        cuimg_filter_run(reader->cpu, filter, &input.image, &on_cpu, &verdict->error))
        measure_pair(reader, &on_gpu, &on_cpu, NULL, verdict);
    else
        fail_pair(verdict, path);
    cuimg_image_free(&on_gpu);
    cuimg_image_free(&on_cpu);
    input_release(reader, &input);
}

static void report_file(void *context, int64_t index, void *result) {
    struct verification *verification = context;
    char path[PATH_MAX];
    listing_path(verification->reader.inputs, index, path);
    report_pair(&verification->reader, &verification->tally, path, path, result);
}

static enum exit_code verify_inputs(const struct options *options, const cuimg_filter *filter) {
    struct verification verification = {.filter = filter};
    struct reader *reader = &verification.reader;
    char *const *inputs = options->operands + 1;
    const int count = options->operand_count - 1;
    if (reader_open(reader, options, true) && reader_list(reader, inputs, count) &&
        reader_run(reader,
                   &(struct ordered_loop){listing_count(reader->inputs), sizeof(struct verdict),
                                          &verification, verify_file, report_file}) &&
        (count > 1 || is_directory(inputs[0])))
        report_tally(reader, &verification.tally);
    return reader_close(reader);
}

enum exit_code verify_command(const struct options *options) {
    if (options->device.mode == DEVICE_CPU) {
        say_error("verify holds a GPU against the CPU, so it cannot take --device cpu");
        return EXIT_USAGE;
    }
    cuimg_error error;
    cuimg_filter *filter = cuimg_filter_parse(options->operands[0], &error);
    if (!filter)
        return say_failure(NULL, &error);
    const enum exit_code code = verify_inputs(options, filter);
    cuimg_filter_free(filter);
    return code;
}
