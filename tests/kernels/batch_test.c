/* Every example of every step gives the CPU's file when images of mixed sizes share launches.
 * Usage: batch_test [STEP or CHAIN]... [I/N] */
#include <string.h>

#include "backend/cuda/gpu.h"
#include "formats/npy/npy.h"
#include "tests/kernels/examples.h"
#include "tests/unit/one_job.h"

/* Near enough to share a launch, and far enough apart that some blocks find no pixels. */
static const struct {
    int64_t width, height;
} sizes[] = {{70, 37}, {33, 66}, {129, 35}, {70, 37}, {101, 61}, {1, 1}};

enum { LAYOUTS_EACH = 2, FILES = LAYOUTS_EACH * COUNT_OF(sizes) };

struct file {
    struct one_job on_gpu;
    struct memory_sink input;
};

static struct gpu *gpu;

static void make_input(struct file *file, struct shape shape, enum pattern pattern, uint64_t seed) {
    cuimg_error error;
    struct image image;
    assert_true(image_create(&image, shape, &error));
    fill_pixels(&image, pattern, seed, NULL);
    struct row_source rows = resident_rows(shape, image.view);
    file->input = memory_sink();
    assert_true(npy_format.write(&rows, &(struct metadata){0}, &(struct write_options){0},
                                 &file->input.sink, NULL, &error));
    image_free(&image);
}

static void run_on_gpu(const struct recipe *recipe, struct file *files) {
    cuimg_error error;
    struct executor *executor = gpu_executor_create(gpu, NULL, &error);
    if (!executor) {
        fail_msg("%s", error.message);
        return;
    }
    int queued = 0;
    for (int i = 0; i < FILES; i++) {
        struct job *job = &files[i].on_gpu.job;
        const bool opened = open_one_job(&files[i].on_gpu, recipe,
                                         buffer_bytes(&files[i].input.buffer), BACKEND_GPU);
        job->state = opened ? JOB_BUSY : JOB_FAILED;
        while (job->state == JOB_BUSY &&
               (job->state = executor->submit(executor, job, FILES, false)) == JOB_BUSY)
            queued -= executor->collect(executor, true) != NULL;
        queued += job->state == JOB_QUEUED;
    }
    while (queued > 0)
        queued -= executor->collect(executor, true) != NULL;
    executor->destroy(executor);
}

/* Returns whether the chain took the image. */
static bool compare_with_cpu(const struct recipe *recipe, const struct file *file, int index) {
    struct one_job on_cpu;
    const bool done =
        open_one_job(&on_cpu, recipe, buffer_bytes(&file->input.buffer), BACKEND_CPU) &&
        job_run(&on_cpu.job, NULL);
    if (file->on_gpu.job.state != (done ? JOB_DONE : JOB_FAILED))
        fail_msg("file %d fails on the %s only: %s", index, done ? "GPU" : "CPU",
                 done ? file->on_gpu.job.error.message : on_cpu.job.error.message);
    const struct buffer *result = &file->on_gpu.result.buffer, *expected = &on_cpu.result.buffer;
    if (done &&
        (result->size != expected->size || memcmp(result->data, expected->data, result->size) != 0))
        fail_msg("file %d of the batch differs from the CPU's", index);
    close_one_job(&on_cpu);
    return done;
}

static void matches_the_cpu(const struct chain *chain) {
    const unsigned turn = first_turn(chain);
    const struct layout layouts[LAYOUTS_EACH] = {
        make_layout(turn % 2 ? 1 : 3, SAMPLE_U8),
        make_layout(1 + (int)(turn / 2 % MAX_CHANNELS), SAMPLE_U16)};
    struct file files[FILES];
    for (int i = 0; i < FILES; i++) {
        const int size = i / LAYOUTS_EACH;
        const struct shape shape = {sizes[size].width, sizes[size].height,
                                    layouts[i % LAYOUTS_EACH]};
        make_input(&files[i], shape, size % 2 ? PATTERN_PATCHES : PATTERN_NOISE, (uint64_t)i);
    }
    const struct recipe recipe = recipe_of(chain);
    run_on_gpu(&recipe, files);

    int compared = 0;
    for (int i = 0; i < FILES; i++) {
        compared += compare_with_cpu(&recipe, &files[i], i);
        close_one_job(&files[i].on_gpu);
        buffer_free(&files[i].input.buffer);
    }
    plan_cache_destroy(recipe.plans);
    assert_true(compared > 0);
}

int main(int argc, char **argv) {
    const struct gpu_options options = {.memory_budget = 64 << 20, .tight_buffers = true};
    gpu = gpu_open(&options, &(cuimg_error){0});
    const int status = run_examples(argc, argv, matches_the_cpu, MAX_EXAMPLES, mixed_chains);
    gpu_close(gpu);
    return status;
}
