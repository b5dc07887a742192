/* The public API on a GPU, held against the same calls on the CPU. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cuimg.h"
#include "tests/kernels/fixture.h"

enum { WIDTH = 67, HEIGHT = 45, THREADS = 3 };

static const char STEPS[] = "smooth,resize=60%,gray";

static uint8_t noise[HEIGHT][3 * WIDTH];
static const cuimg_image picture = {{WIDTH, HEIGHT, 3, CUIMG_U8, 0}, noise, 0, NULL};

static size_t image_size(cuimg_shape shape) {
    return cuimg_row_size(shape) * (size_t)shape.height;
}

static void a_gpu_context_gives_the_same_results(void **state) {
    cuimg_context *gpu = cuimg_context_create(&(cuimg_context_options){.use_gpu = true}, NULL);
    cuimg_filter *filter = cuimg_filter_parse(STEPS, NULL);
    assert_true(gpu && filter);
    cuimg_image results[2] = {0};
    cuimg_statistics statistics[2];
    double sums[2][3 * WIDTH];
    for (int i = 0; i < 2; i++) {
        cuimg_context *context = i ? gpu : NULL;
        assert_true(cuimg_filter_run(context, filter, &picture, &results[i], NULL));
        assert_true(cuimg_measure(context, &picture, &statistics[i], NULL));
        assert_true(cuimg_sum_lines(context, &picture, CUIMG_COLUMNS, sums[i], NULL));
    }
    assert_memory_equal(results[0].pixels, results[1].pixels, image_size(results[0].shape));
    assert_memory_equal(statistics[0].deviation, statistics[1].deviation, 3 * sizeof(double));
    assert_memory_equal(sums[0], sums[1], sizeof sums[0]);
    cuimg_image_free(&results[0]);
    cuimg_image_free(&results[1]);
    cuimg_filter_free(filter);
    cuimg_context_free(gpu);
}

static void a_thin_image_comes_back_whole(void **state) {
    const cuimg_image thin = {{1, sizeof noise, 1, CUIMG_U8, 0}, noise, 0, NULL};
    cuimg_context *gpu = cuimg_context_create(&(cuimg_context_options){.use_gpu = true}, NULL);
    cuimg_filter *filter = cuimg_filter_parse("invert,invert", NULL);
    cuimg_image result = {0};
    assert_true(gpu && cuimg_filter_run(gpu, filter, &thin, &result, NULL));
    assert_memory_equal(result.pixels, noise, sizeof noise);
    cuimg_image_free(&result);
    cuimg_filter_free(filter);
    cuimg_context_free(gpu);
}

static void a_gpu_that_is_not_there_is_refused(void **state) {
    cuimg_error error;
    const int count = cuimg_gpu_count(NULL);
    cuimg_gpu_info info;
    assert_true(cuimg_gpu_describe(count - 1, &info, NULL) && info.memory_bytes > 0);
    for (const int *index = (const int[]){-1, count, 0}; *index; index++) {
        assert_false(cuimg_gpu_describe(*index, &info, NULL));
        assert_null(cuimg_context_create(
            &(cuimg_context_options){.use_gpu = true, .gpu_index = *index}, &error));
        assert_int_equal(error.status, CUIMG_ERROR_NO_DEVICE);
    }
    assert_cuda(cudaGetLastError());
}

struct run {
    const cuimg_device_plan *plan;
    void *input, *result, *workspace;
    cudaStream_t stream;
    pthread_t thread;
    bool queued;
};

static void *queue_run(void *argument) {
    struct run *run = argument;
    run->queued = cuimg_device_plan_run(run->plan, run->input, 0, run->result, 0, run->workspace,
                                        run->stream, NULL);
    return NULL;
}

static void finish_run(const struct run *run, const cuimg_image *expected) {
    uint8_t result[sizeof noise];
    assert_true(run->queued);
    assert_cuda(cudaStreamSynchronize(run->stream));
    device_download(result, run->result, image_size(expected->shape));
    assert_memory_equal(result, expected->pixels, image_size(expected->shape));
    assert_cuda(cudaStreamDestroy(run->stream));
    device_free(run->result);
    device_free(run->workspace);
}

static void threads_and_streams_share_a_device_plan(void **state) {
    cuimg_filter *filter = cuimg_filter_parse(STEPS, NULL);
    cuimg_device_plan *plan = cuimg_device_plan_create(filter, picture.shape, 0, NULL);
    cuimg_image expected = {0};
    assert_true(plan && cuimg_filter_run(NULL, filter, &picture, &expected, NULL));
    void *input = device_upload(noise, sizeof noise);
    struct run runs[THREADS];
    for (struct run *run = runs; run < runs + THREADS; run++) {
        *run = (struct run){.plan = plan,
                            .input = input,
                            .result = device_memory(image_size(cuimg_device_plan_shape(plan))),
                            .workspace = device_memory(cuimg_device_plan_workspace_size(plan))};
        assert_cuda(cudaStreamCreate(&run->stream));
        assert_int_equal(pthread_create(&run->thread, NULL, queue_run, run), 0);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(runs[i].thread, NULL);

    cuimg_error error;
    assert_false(cuimg_device_plan_run(plan, input, 0, runs[0].result, 0, NULL, NULL, &error));
    assert_non_null(strstr(error.message, "workspace"));
    assert_false(cuimg_device_plan_run(plan, input, 0, input, 0, runs[0].workspace, NULL, &error));
    assert_non_null(strstr(error.message, "overlaps"));

    for (int i = 0; i < THREADS; i++)
        finish_run(&runs[i], &expected);
    device_free(input);
    cuimg_image_free(&expected);
    cuimg_device_plan_free(plan);
    cuimg_filter_free(filter);
}

static size_t environment_size(void) {
    size_t size = 0;
    for (char **entry = environ; *entry; entry++)
        size += strlen(*entry) + 1;
    return size;
}

static size_t environment_size_at_start;

static void the_environment_is_left_alone(void **state) {
    assert_int_equal(environment_size(), environment_size_at_start);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_gpu_context_gives_the_same_results),
        cmocka_unit_test(a_thin_image_comes_back_whole),
        cmocka_unit_test(a_gpu_that_is_not_there_is_refused),
        cmocka_unit_test(threads_and_streams_share_a_device_plan),
        cmocka_unit_test(the_environment_is_left_alone),
    };
    environment_size_at_start = environment_size();
    random_fill(&(uint64_t){1}, noise, sizeof noise);
    return run_kernel_tests(tests);
}
