/* cuimg verify STEPS INPUT... */
#include <string.h>

#include "api/files.h"
#include "cli/fetched.h"
#include "cli/operands.h"
#include "cli/verdict.h"
#include "formats/npy/npy.h"
#include "formats/png/png.h"
#include "formats/pnm/pnm.h"

/* The result from each back end, as a file and as an image. */
enum { IMAGES_HELD = 4 };

struct verification {
    struct reader reader;
    struct recipe recipe;
    struct executor *cpu, *gpu;
    struct tally tally;
};

/* What one back end makes of an input. */
struct product {
    struct memory_sink file;
    cuimg_image image;
};

/* The executor must have no other job queued. */
static bool run_job(struct executor *executor, struct job job, struct product *product,
                    cuimg_error *error) {
    job.sink = &product->file.sink;
    do {
        if (executor->submit(executor, &job) == JOB_QUEUED)
            executor->collect(executor, true);
    } while (job.state == JOB_RESUBMIT);
    if (job.state != JOB_DONE)
        *error = job.error;
    return job.state == JOB_DONE;
}

/* Settles the job's format too: PNG, so that the GPU's encoder is verified with the steps, unless
 * that would lose a PNM's maxval or cannot hold the result. */
static bool run_on_cpu(const struct verification *verification, struct job *job,
                       struct product *product, cuimg_error *error) {
    job->format = pnm_format.recognises(job->input) ? &pnm_format : &png_format;
    if (run_job(verification->cpu, *job, product, error))
        return true;
    job->format = &npy_format;
    return error->status == CUIMG_ERROR_UNSUPPORTED &&
           run_job(verification->cpu, *job, product, error);
}

static bool run_on_gpu(struct verification *verification, struct job job, struct product *product,
                       cuimg_error *error) {
    pthread_mutex_lock(&verification->reader.gpu_turn);
    const bool ok = run_job(verification->gpu, job, product, error);
    pthread_mutex_unlock(&verification->reader.gpu_turn);
    return ok;
}

static bool decode(const struct reader *reader, struct product *product, cuimg_error *error) {
    const struct buffer *file = &product->file.buffer;
    if (cuimg_load_memory(reader->cpu, file->data, file->size, NULL, &product->image, error))
        return true;
    error_prefix(error, "reading its result back");
    return false;
}

static void judge(const struct reader *reader, const struct product *a, const struct product *b,
                  struct verdict *verdict) {
    const struct buffer *file = &a->file.buffer, *other = &b->file.buffer;
    measure_pair(reader, &a->image, &b->image, NULL, verdict);
    if (verdict->outcome == OUTCOME_MEASURED && verdict->difference.differing_pixels == 0 &&
        (file->size != other->size || memcmp(file->data, other->data, file->size) != 0)) {
        verdict->outcome = OUTCOME_UNLIKE;
        set_failure(&verdict->error, CUIMG_ERROR_UNSUPPORTED,
                    "the pixels are equal, but they are encoded differently");
    }
}

static void product_free(struct product *product) {
    buffer_free(&product->file.buffer);
    cuimg_image_free(&product->image);
}

static void verify_file(void *context, int64_t index, void *result, cuimg_claim *claim) {
    struct verification *verification = context;
    struct reader *reader = &verification->reader;
    struct verdict *verdict = result;
    cuimg_error *error = &verdict->error;
    char path[CUIMG_PATH_SIZE];
    cuimg_listing_path(reader->inputs, index, path);
    struct fetched input = {.path = path, .warnings = &verdict->warnings[0]};
    struct product on_gpu = {.file = memory_sink()}, on_cpu = {.file = memory_sink()};
    bool fetched = cuimg_listing_readable(reader->inputs, index, error) &&
                   fetched_examine(&input, reader, claim, error);
    if (fetched) {
        cuimg_claim_memory(claim,
                           input.info.decoding_bytes + IMAGES_HELD * fetched_image_bytes(&input));
        fetched = fetched_read(&input, error);
    }
    struct job job = {.input = {input.bytes, input.size}, .pool = context_pool(reader->cpu)};
    if (fetched && run_on_cpu(verification, &job, &on_cpu, error) &&
        run_on_gpu(verification, job, &on_gpu, error) && decode(reader, &on_gpu, error) &&
        decode(reader, &on_cpu, error))
        judge(reader, &on_gpu, &on_cpu, verdict);
    else
        fail_pair(verdict, path);
    product_free(&on_gpu);
    product_free(&on_cpu);
    fetched_free(&input);
}

static void report_file(void *context, int64_t index, void *result) {
    struct verification *verification = context;
    char path[CUIMG_PATH_SIZE];
    cuimg_listing_path(verification->reader.inputs, index, path);
    report_pair(&verification->reader, &verification->tally, path, path, result);
}

static bool create_executors(struct verification *verification) {
    struct reader *reader = &verification->reader;
    const struct recipe *recipe = &verification->recipe;
    cuimg_error error;
    verification->cpu = cpu_executor_create(recipe, NULL, &error);
    if (verification->cpu)
        verification->gpu = gpu_executor_create(context_gpu(reader->gpu), recipe, NULL, &error);
    return verification->gpu || reader_fail(reader, NULL, &error);
}

static void destroy_executor(struct executor *executor) {
    if (executor)
        executor->destroy(executor);
}

static enum exit_code verify_inputs(const struct options *options, const struct chain *chain) {
    struct verification verification = {
        .recipe = {.chain = chain,
                   .read = import_load_options(NULL, &options->load),
                   .write = {.compression = FAST_COMPRESSION},
                   .no_orient = options->load.no_orient}};
    if (options->max_pixels)
        verification.recipe.read.max_pixels = options->max_pixels;
    verification.recipe.write.strip = true;
    struct reader *reader = &verification.reader;
    char *const *inputs = options->operands + 1;
    const int count = options->operand_count - 1;
    if (reader_open(reader, options, true) && create_executors(&verification) &&
        reader_list(reader, inputs, count) &&
        reader_run(reader,
                   &(cuimg_loop){cuimg_listing_count(reader->inputs), sizeof(struct verdict),
                                 &verification, verify_file, report_file}) &&
        (count > 1 || names_directory(inputs[0])))
        report_tally(reader, &verification.tally);
    destroy_executor(verification.gpu);
    destroy_executor(verification.cpu);
    return reader_close(reader);
}

enum exit_code verify_command(const struct options *options) {
    if (options->device.mode == DEVICE_CPU) {
        say_error("verify holds a GPU against the CPU, so it cannot take --device cpu");
        return EXIT_USAGE;
    }
    cuimg_error error;
    struct chain *chain = chain_parse(options->operands[0], &error);
    if (!chain)
        return say_failure(NULL, &error);
    const enum exit_code code = verify_inputs(options, chain);
    chain_free(chain);
    return code;
}
