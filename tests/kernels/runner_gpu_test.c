/* The public runner on a GPU: the device codecs within batches, merged uploads, and device memory.
 */
#include <sys/wait.h>
#include <unistd.h>

#include "api/runner.h"
#include "tests/kernels/fixture.h"
#include "tests/unit/runner_trial.h"

static const char STEPS[] = "smooth,normalize,resize=70%";

static cuimg_runner *gpu_runner(const cuimg_filter *filter, struct gpu_options gpu) {
    cuimg_runner *runner = cuimg_runner_create(
        filter, &(cuimg_runner_options){.device = CUIMG_DEVICE_CPU, .threads = 3}, NULL);
    assert_non_null(runner);
    /* Not all of these options are public. */
    runner->runner.device = CUIMG_DEVICE_CUDA;
    runner->runner.gpu.options = gpu;
    assert_true(cuimg_runner_await_device(runner, NULL));
    return runner;
}

static void try_with(const char *steps, struct gpu_options gpu) {
    cuimg_filter *filter = cuimg_filter_parse(steps, NULL);
    cuimg_runner *runner = gpu_runner(filter, gpu);
    run_trial(runner, filter, true);
    cuimg_runner_free(runner);
    cuimg_filter_free(filter);
}

#ifdef CUIMG_EMULATED
/* It comes first, before any test has started device 0. */
static void another_device_is_used_without_starting_the_first(void **state) {
    try_with("copy", (struct gpu_options){.index = 1});
    cuimg_filter *filter = cuimg_filter_parse(STEPS, NULL);
    cuimg_context *context =
        cuimg_context_create(&(cuimg_context_options){.use_gpu = true, .gpu_index = 1}, NULL);
    uint8_t pixels[64] = {0};
    cuimg_image image = {{8, 8, 1, CUIMG_U8, 0}, pixels, 0, NULL};
    cuimg_device_plan *plan = cuimg_device_plan_create(filter, image.shape, 1, NULL);
    cuimg_statistics statistics;
    assert_true(plan && cuimg_filter_run(context, filter, &image, &image, NULL) &&
                cuimg_measure(context, &image, &statistics, NULL));
    cuimg_image_free(&image);
    cuimg_device_plan_free(plan);
    cuimg_context_free(context);
    cuimg_filter_free(filter);
    assert_true(emulated_device_is_started(1) && !emulated_device_is_started(0));
}
#endif

static void files_share_batches_and_uploads(void **state) {
    try_with(STEPS, (struct gpu_options){.memory_budget = 256 << 20});
}

static void the_same_with_each_buffer_on_its_own(void **state) {
    try_with(STEPS, (struct gpu_options){.memory_budget = 256 << 20, .tight_buffers = true});
}

static void pixels_reach_device_memory(const char *steps, uint64_t memory_budget) {
    cuimg_filter *filter = cuimg_filter_parse(steps, NULL);
    cuimg_runner *runner = gpu_runner(filter, (struct gpu_options){.memory_budget = memory_budget});
    struct trial_file files[DAMAGED_FILE];
    void *places[DAMAGED_FILE];
    for (int i = 0; i < DAMAGED_FILE; i++) {
        make_trial_file(&files[i], i, filter);
        cuimg_item item = trial_item(&files[i], CUIMG_TO_DEVICE);
        places[i] = device_memory(trial_pixels_size(&files[i]));
        item.into = (cuimg_image){files[i].expected.shape, places[i], 0, NULL};
        assert_true(cuimg_runner_submit(runner, &item, NULL));
    }
    for (int i = 0; i < DAMAGED_FILE; i++) {
        cuimg_result *result = cuimg_runner_collect(runner, -1);
        assert_true(result && !result->error);
        struct trial_file *file = result->user;
        void *pixels = malloc(trial_pixels_size(file));
        device_download(pixels, places[file - files], trial_pixels_size(file));
        assert_memory_equal(pixels, file->expected.pixels, trial_pixels_size(file));
        free(pixels);
        device_free(places[file - files]);
        free_trial_file(file);
        cuimg_result_free(result);
    }
    cuimg_runner_free(runner);
    cuimg_filter_free(filter);
}

static void results_go_to_the_callers_device_memory(void **state) {
    enum { TOO_LITTLE_FOR_A_BATCH = 12 << 10 };
    pixels_reach_device_memory(STEPS, 0);
    pixels_reach_device_memory("copy", 0);
    pixels_reach_device_memory("invert", TOO_LITTLE_FOR_A_BATCH);
}

#ifdef CUIMG_EMULATED
/* Only here, since a real GPU is shared with the other tests. */
static void memory_that_has_gone_since_the_start_is_done_without(void **state) {
    cuimg_filter *filter = cuimg_filter_parse("invert", NULL);
    for (size_t left = 256 << 10; left >= 16 << 10; left /= 16) {
        cuimg_runner *runner = gpu_runner(filter, (struct gpu_options){0});
        size_t unused, total;
        assert_cuda(cudaMemGetInfo(&unused, &total));
        void *others = device_memory(unused - left);
        run_trial(runner, filter, true);
        device_free(others);
        cuimg_runner_free(runner);
    }
    cuimg_filter_free(filter);
}

static void a_forked_child_is_told_why_it_has_no_gpu(void **state) {
    const pid_t child = fork();
    cuimg_error error;
    if (child == 0)
        _exit(cuimg_gpu_count(&error) == 0 && strstr(error.message, "forked") ? 0 : 1);
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}
#endif

int main(void) {
    const struct CMUnitTest tests[] = {
#ifdef CUIMG_EMULATED
        cmocka_unit_test(another_device_is_used_without_starting_the_first),
        cmocka_unit_test(memory_that_has_gone_since_the_start_is_done_without),
        cmocka_unit_test(a_forked_child_is_told_why_it_has_no_gpu),
#endif
        cmocka_unit_test(files_share_batches_and_uploads),
        cmocka_unit_test(the_same_with_each_buffer_on_its_own),
        cmocka_unit_test(results_go_to_the_callers_device_memory),
    };
    return run_kernel_tests(tests);
}
