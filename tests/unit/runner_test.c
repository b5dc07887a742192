/* The public runner on the CPU. */
#include <fcntl.h>
#include <sys/stat.h>

#include "tests/unit/runner_trial.h"
#include "tests/unit/scratch_folder.h"

static cuimg_filter *filter;

static cuimg_runner *cpu_runner(int threads) {
    cuimg_runner *runner = cuimg_runner_create(
        filter, &(cuimg_runner_options){.device = CUIMG_DEVICE_CPU, .threads = threads}, NULL);
    assert_non_null(runner);
    return runner;
}

static cuimg_result *run_one(cuimg_runner *runner, cuimg_item item) {
    assert_true(cuimg_runner_submit(runner, &item, NULL));
    cuimg_result *result = cuimg_runner_collect(runner, -1);
    assert_non_null(result);
    return result;
}

static void it_gives_what_the_calls_for_one_image_do(void **state) {
    for (int threads = 1; threads <= 5; threads += 4) {
        cuimg_runner *runner = cpu_runner(threads);
        assert_null(cuimg_runner_collect(runner, -1));
        run_trial(runner, filter, false);
        run_trial(runner, filter, false);
        cuimg_runner_free(runner);
    }
}

static void files_are_made_and_never_replaced_unasked(void **state) {
    struct trial_file file;
    make_trial_file(&file, 1, filter);
    cuimg_runner *runner = cpu_runner(2);
    cuimg_item item = {.data = file.data, .size = file.size, .output = "a.png"};
    cuimg_result *result = run_one(runner, item);
    assert_null(result->error);
    assert_true(result->has_transform && result->transform[0][0] < 0);
    cuimg_result_free(result);

    result = run_one(runner, (cuimg_item){.input = "a.png", .output = "a.png"});
    assert_true(result->error && result->output_to_blame);
    cuimg_result_free(result);
    result = run_one(runner, (cuimg_item){.input = "missing.png", .output = "b.png"});
    assert_true(result->error && !result->output_to_blame);
    assert_string_equal(result->input, "missing.png");
    cuimg_result_free(result);

    cuimg_image saved;
    assert_true(cuimg_load(NULL, "a.png", NULL, &saved, NULL));
    assert_memory_equal(saved.pixels, file.expected.pixels, trial_pixels_size(&file));
    assert_int_equal(count_entries("."), 1);
    cuimg_image_free(&saved);
    cuimg_runner_free(runner);
    free_trial_file(&file);
}

static void the_callers_pixels_must_have_the_results_shape(void **state) {
    struct trial_file file;
    make_trial_file(&file, 2, filter);
    cuimg_runner *runner = cpu_runner(2);
    cuimg_item item = trial_item(&file, CUIMG_TO_HOST);
    item.into = (cuimg_image){file.expected.shape, malloc(trial_pixels_size(&file)), 0, NULL};
    cuimg_result_free(run_one(runner, item));
    assert_memory_equal(item.into.pixels, file.expected.pixels, trial_pixels_size(&file));

    item.into.shape.height--;
    cuimg_result *result = run_one(runner, item);
    assert_true(result->error && result->error->status == CUIMG_ERROR_UNSUPPORTED);
    cuimg_result_free(result);
    item.target = CUIMG_TO_DEVICE;
    assert_false(cuimg_runner_submit(runner, &item, NULL));
    assert_false(cuimg_runner_submit(runner, &(cuimg_item){.input = "a", .output = "b.txt"}, NULL));
    free(item.into.pixels);
    cuimg_runner_free(runner);
    free_trial_file(&file);
}

/* The one thread is held up by a pipe, so that just one item has begun. */
static void cancelling_ends_what_has_not_begun(void **state) {
    enum { WAITING = 10 };
    struct trial_file file;
    make_trial_file(&file, 0, filter);
    assert_int_equal(mkfifo("pipe", S_IRUSR | S_IWUSR), 0);
    cuimg_runner *runner = cpu_runner(1);
    const cuimg_item item = trial_item(&file, CUIMG_TO_IMAGE);
    assert_true(cuimg_runner_submit(
        runner, &(cuimg_item){.input = "pipe", .target = CUIMG_TO_IMAGE, .user = &file}, NULL));
    for (int i = 0; i < WAITING; i++)
        assert_true(cuimg_runner_submit(runner, &item, NULL));
    const int descriptor = open("pipe", O_WRONLY);
    assert_null(cuimg_runner_collect(runner, 0));
    cuimg_runner_cancel(runner);
    for (int i = 0; i < WAITING; i++) {
        cuimg_result *result = cuimg_runner_collect(runner, 0);
        assert_true(result && result->error && result->error->status == CUIMG_ERROR_CANCELLED);
        cuimg_result_free(result);
    }
    assert_int_equal(write(descriptor, file.data, file.size), file.size);
    close(descriptor);
    cuimg_result *result = cuimg_runner_collect(runner, -1);
    check_trial_result(result);
    cuimg_result_free(result);

    assert_true(cuimg_runner_submit(runner, &item, NULL));
    cuimg_runner_free(runner);
    free_trial_file(&file);
}

/* Opening a pipe waits for its reader, so this ends only if every thread takes an item. */
static void every_thread_works_again_after_a_lull(void **state) {
    enum { THREADS = 4, ROUNDS = 300 };
    static const char *const PIPES[THREADS] = {"a", "b", "c", "d"};
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(mkfifo(PIPES[i], S_IRUSR | S_IWUSR), 0);
    cuimg_runner *runner = cpu_runner(THREADS);
    for (int round = 0; round < ROUNDS; round++) {
        int descriptors[THREADS];
        for (int i = 0; i < THREADS; i++)
            assert_true(cuimg_runner_submit(
                runner, &(cuimg_item){.input = PIPES[i], .target = CUIMG_TO_IMAGE}, NULL));
        for (int i = 0; i < THREADS; i++)
            descriptors[i] = open(PIPES[i], O_WRONLY);
        for (int i = 0; i < THREADS; i++)
            assert_int_equal(close(descriptors[i]), 0);
        for (int i = 0; i < THREADS; i++)
            cuimg_result_free(cuimg_runner_collect(runner, -1));
    }
    cuimg_runner_free(runner);
}

static void cancel_batch(void *batch, const cuimg_result *result) {
    cuimg_batch_cancel(batch);
}

static void a_batch_that_is_cancelled_can_be_resumed(void **state) {
    uint8_t pixels[16] = {0};
    const char *inputs[] = {"a.pgm", "b.pgm", "c.pgm"};
    for (int i = 0; i < 3; i++)
        assert_true(cuimg_save(NULL, &(cuimg_image){{4, 4, 1, CUIMG_U8, 0}, pixels, 0, NULL},
                               inputs[i], NULL, NULL));
    cuimg_runner *runner = cpu_runner(1);
    const cuimg_batch_options options = {
        .inputs = inputs, .input_count = 3, .output = "out", .resume = true};
    for (int made = 0; made < 3; made++) {
        cuimg_batch *batch = cuimg_batch_plan(runner, &options, NULL);
        assert_non_null(batch);
        assert_int_equal(cuimg_batch_count(batch).up_to_date, made);
        cuimg_error error = {0};
        assert_int_equal(cuimg_batch_run(batch, cancel_batch, batch, &error), made == 2);
        assert_int_equal(error.status, made == 2 ? CUIMG_OK : CUIMG_ERROR_CANCELLED);
        cuimg_batch_free(batch);
    }
    cuimg_runner_free(runner);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_gives_what_the_calls_for_one_image_do),
        SCRATCH_TEST(files_are_made_and_never_replaced_unasked),
        cmocka_unit_test(the_callers_pixels_must_have_the_results_shape),
        SCRATCH_TEST(cancelling_ends_what_has_not_begun),
        SCRATCH_TEST(every_thread_works_again_after_a_lull),
        SCRATCH_TEST(a_batch_that_is_cancelled_can_be_resumed),
    };
    filter = cuimg_filter_parse("smooth,flip=h,resize=70%", NULL);
    const int status = cmocka_run_group_tests(tests, NULL, NULL);
    cuimg_filter_free(filter);
    return status;
}
