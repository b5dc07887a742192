/* Every example of every step gives the CPU's file when images of mixed sizes share launches.
 * Usage: batch_test [STEP or CHAIN]... [I/N] */
#include <string.h>

#include "backend/cuda/gpu.h"
#include "formats/npy/npy.h"
#include "tests/kernels/examples.h"

/* Near enough to share a launch, and far enough apart that some blocks find no pixels. */
static const struct {
    int64_t width, height;
} sizes[] = {{70, 37}, {33, 66}, {129, 35}, {70, 37}, {101, 61}, {1, 1}};

enum { LAYOUTS_EACH = 2, FILES = LAYOUTS_EACH * COUNT_OF(sizes) };

struct file {
    struct job job;
    struct memory_sink input, result;
};

static struct gpu *gpu;

static void make_input(struct file *file, struct shape shape, enum pattern pattern, uint64_t seed) {
    cuimg_error error;
    struct image image;
    assert_true(image_create(&image, shape, &error));
    fill_pixels(&image, pattern, seed, NULL);
    struct row_source rows = resident_rows(shape, image.view);
    *file = (struct file){.input = memory_sink(), .result = memory_sink()};
    assert_true(npy_format.write(&rows, &(struct metadata){0}, &(struct write_options){0},
                                 &file->input.sink, NULL, &error));
    image_free(&image);
    file->job =
        (struct job){.input = buffer_bytes(&file->input.buffer), .sink = &file->result.sink};
}

static void run_on_gpu(const struct recipe *recipe, struct file *files) {
    cuimg_error error;
    struct executor *executor = gpu_executor_create(gpu, recipe, NULL, &error);
    if (!executor) {
        fail_msg("%s", error.message);
        return;
    }
    for (int i = 0; i < FILES; i++)
        while (executor->submit(executor, &files[i].job) == JOB_BUSY)
            assert_non_null(executor->collect(executor, true));
    while (executor->collect(executor, true))
        continue;
    executor->destroy(executor);
}

/* Returns whether the chain took the image. */
static bool compare_with_cpu(struct executor *cpu, const struct file *file, int index) {
    struct memory_sink expected = memory_sink();
    struct job job = {.input = buffer_bytes(&file->input.buffer), .sink = &expected.sink};
    const bool done = cpu->submit(cpu, &job) == JOB_DONE;
    if (job.state != file->job.state)
        fail_msg("file %d fails on the %s only: %s", index, done ? "GPU" : "CPU",
                 done ? file->job.error.message : job.error.message);
    const struct buffer *result = &file->result.buffer;
    if (done && (result->size != expected.buffer.size ||
                 memcmp(result->data, expected.buffer.data, result->size) != 0))
        fail_msg("file %d of the batch differs from the CPU's", index);
    buffer_free(&expected.buffer);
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
    const struct recipe recipe = {.chain = chain, .read.max_pixels = DEFAULT_MAX_PIXELS};
    run_on_gpu(&recipe, files);

    struct executor *cpu = cpu_executor_create(&recipe, NULL, &(cuimg_error){0});
    assert_non_null(cpu);
    int compared = 0;
    for (int i = 0; i < FILES; i++) {
        compared += compare_with_cpu(cpu, &files[i], i);
        buffer_free(&files[i].input.buffer);
        buffer_free(&files[i].result.buffer);
    }
    cpu->destroy(cpu);
    assert_true(compared > 0);
}

int main(int argc, char **argv) {
    const struct gpu_options options = {.memory_budget = 64 << 20, .tight_buffers = true};
    gpu = gpu_open(&options, &(cuimg_error){0});
    const int status = run_examples(argc, argv, matches_the_cpu, MAX_EXAMPLES, mixed_chains);
    gpu_close(gpu);
    return status;
}
