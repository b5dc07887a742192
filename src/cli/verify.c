/* cuimg verify STEPS INPUT... */
#include <stdlib.h>
#include <string.h>

#include "cli/failure.h"
#include "cli/input_file.h"
#include "cli/operands.h"
#include "cli/verdict.h"

/* The result from each back end, as a file and as an image. */
enum { IMAGES_HELD = 4 };

/* A runner with one item at a time, so that the result is that of the thread that waits for it. */
struct back_end {
    cuimg_runner *runner;
    pthread_mutex_t turn;
};

struct verification {
    struct reader reader;
    struct back_end cpu, gpu;
    struct tally tally;
};

/* What one back end makes of an input. */
struct rendering {
    cuimg_result *file;
    cuimg_image image;  /* of one page */
    uint64_t next_page; /* as in cuimg_file_info */
};

static bool produce(struct back_end *back_end, const cuimg_item *item, struct rendering *made,
                    cuimg_error *error) {
    cuimg_result_free(made->file);
    pthread_mutex_lock(&back_end->turn);
    made->file = cuimg_runner_submit(back_end->runner, item, error)
                     ? cuimg_runner_collect(back_end->runner, -1)
                     : NULL;
    pthread_mutex_unlock(&back_end->turn);
    if (made->file && made->file->error)
        *error = *made->file->error;
    return made->file && !made->file->error;
}

/* Settles the item's format too, as the first that can hold the result. The input's own keeps a
 * PNM's maxval, and takes a JPEG through both of the GPU's codecs. Only a TIFF holds a stack. */
static bool produce_on_cpu(struct back_end *cpu, const struct input_file *input, cuimg_item *item,
                           struct rendering *made, cuimg_error *error) {
    if (input_file_has_more_pages(input)) {
        item->format = "tif";
        return produce(cpu, item, made, error);
    }
    const char *own = input->info.format;
    const bool own_format = strcmp(own, "pnm") == 0 || strcmp(own, "jpg") == 0;
    const char *const formats[] = {own, "png", "npy"};
    for (size_t i = !own_format; i < COUNT_OF(formats); i++) {
        item->format = formats[i];
        if (produce(cpu, item, made, error))
            return true;
        if (error->status != CUIMG_ERROR_UNSUPPORTED)
            break;
    }
    return false;
}

/* Replaces the image with that of the next page. */
static bool decode(const struct reader *reader, struct rendering *made, cuimg_error *error) {
    const cuimg_result *file = made->file;
    const cuimg_load_options options = {.exact = true, .page = made->next_page};
    cuimg_file_info info;
    cuimg_image_free(&made->image);
    if (cuimg_inspect_memory(reader->cpu, file->data, file->size, &options, false, &info, error) &&
        cuimg_load_memory(reader->cpu, file->data, file->size, &options, &made->image, error)) {
        made->next_page = info.next_page;
        return true;
    }
    blame(error, "reading its result back");
    return false;
}

/* Gives the verdict on the worst page, unless a result cannot be read. */
static bool judge(const struct reader *reader, struct rendering *a, struct rendering *b,
                  struct verdict *worst) {
    a->next_page = b->next_page = CUIMG_FIRST_PAGE;
    for (int64_t page = 1; a->next_page && b->next_page; page++) {
        if (!decode(reader, a, &worst->error) || !decode(reader, b, &worst->error))
            return false;
        struct verdict verdict = {.page = reader->options->runner.pages ? page : 0};
        measure_pair(reader, &a->image, &b->image, NULL, &verdict);
        if (page == 1 || verdict.state != PAIR_MEASURED ||
            is_worse(reader->options, &verdict, worst))
            *worst = verdict;
        if (worst->state != PAIR_MEASURED)
            return true;
    }
    const cuimg_result *file = a->file, *other = b->file;
    if (a->next_page != b->next_page ||
        (worst->difference.differing_pixels == 0 &&
         (file->size != other->size || memcmp(file->data, other->data, file->size) != 0))) {
        worst->state = PAIR_UNLIKE;
        worst->page = 0;
        set_failure(&worst->error, CUIMG_ERROR_UNSUPPORTED,
                    "the pixels are equal, but they are encoded differently");
    }
    return true;
}

static void rendering_free(struct rendering *made) {
    cuimg_result_free(made->file);
    cuimg_image_free(&made->image);
}

static void verify_file(void *context, int64_t index, void *result, cuimg_claim *claim) {
    struct verification *verification = context;
    struct reader *reader = &verification->reader;
    struct verdict *verdict = result;
    cuimg_error *error = &verdict->error;
    struct input_file input = {.warnings = &verdict->warnings[0]};
    struct rendering on_gpu = {0}, on_cpu = {0};
    const bool opened = input_file_open(&input, reader, reader->inputs, index, claim, error);
    /* The results of a stack are held whole, and are about as large as it. */
    const uint64_t stack_bytes = input_file_has_more_pages(&input) ? 2 * input.size : 0;
    if (opened)
        cuimg_claim_memory(claim, input.info.decoding_bytes + stack_bytes +
                                      IMAGES_HELD * input_file_image_bytes(&input));
    cuimg_item item = {.input = input.path,
                       .data = input.bytes,
                       .size = input.size,
                       .target = CUIMG_TO_BUFFER,
                       .key = (uint64_t)index};
    if (opened && produce_on_cpu(&verification->cpu, &input, &item, &on_cpu, error) &&
        produce(&verification->gpu, &item, &on_gpu, error) &&
        judge(reader, &on_gpu, &on_cpu, verdict))
        verdict->warnings[0] = *on_cpu.file->warnings;
    else
        fail_pair(verdict, input.path);
    rendering_free(&on_gpu);
    rendering_free(&on_cpu);
    input_file_free(&input);
}

static void report_file(void *context, int64_t index, void *result) {
    struct verification *verification = context;
    char path[CUIMG_PATH_SIZE];
    cuimg_listing_path(verification->reader.inputs, index, path);
    report_pair(&verification->reader, &verification->tally, path, path, result);
}

static bool start(struct back_end *back_end, cuimg_device device, const cuimg_filter *filter,
                  struct reader *reader) {
    cuimg_runner_options options = reader->options->runner;
    options.device = device;
    options.load.first_frame &= !options.pages;
    options.pages = false; /* they stay in one file */
    options.save.strip = options.save.strip_colour = true;
    cuimg_error error;
    back_end->runner = cuimg_runner_create(filter, &options, &error);
    return (back_end->runner && cuimg_runner_await_device(back_end->runner, &error)) ||
           reader_fail(reader, NULL, &error);
}

static enum exit_code verify_inputs(const struct options *options, const cuimg_filter *filter) {
    struct verification verification = {.cpu.turn = PTHREAD_MUTEX_INITIALIZER,
                                        .gpu.turn = PTHREAD_MUTEX_INITIALIZER};
    struct reader *reader = &verification.reader;
    char *const *inputs = options->operands + 1;
    const int count = options->operand_count - 1;
    if (reader_open(reader, options, false) &&
        start(&verification.gpu, CUIMG_DEVICE_CUDA, filter, reader) &&
        start(&verification.cpu, CUIMG_DEVICE_CPU, filter, reader) &&
        reader_list(reader, inputs, count) &&
        reader_run(reader,
                   &(cuimg_loop){cuimg_listing_count(reader->inputs), sizeof(struct verdict),
                                 &verification, verify_file, report_file}) &&
        (count > 1 || names_tree(inputs[0])))
        report_tally(reader, &verification.tally);
    cuimg_runner_free(verification.gpu.runner);
    cuimg_runner_free(verification.cpu.runner);
    return reader_close(reader);
}

enum exit_code verify_command(const struct options *options) {
    if (options->runner.device == CUIMG_DEVICE_CPU) {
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
