/* The scheduler against a pretended GPU, which queues, refuses, hands back and fails on demand. */
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "api/runner.h"
#include "cuimg.h"
#include "tests/unit/scratch_folder.h"

enum { FILES = 120, SIDE = 16, THREADS = 4, QUEUE_LENGTH = 32, NAME_BYTES = 32 };

struct trouble {
    bool absent;
    int resubmit_every, too_large_every; /* of the files, by their number */
    int fails_after;                     /* so many files */
};

static struct pretended_gpu {
    struct executor executor;
    struct trouble trouble;
    pthread_mutex_t lock;
    struct queued {
        struct job *job;
        struct buffer input;
    } queue[QUEUE_LENGTH];
    int queued, collected, most_descriptors;
} gpu;

static struct tally { atomic_int on_cpu, on_gpu, failed, gpu_failures; } tally;

static enum job_state submit(struct executor *executor, struct job *job, int64_t files_after,
                             bool alone) {
    pthread_mutex_lock(&gpu.lock);
    const bool has_room = gpu.queued < QUEUE_LENGTH;
    if (has_room) {
        struct queued *queued = &gpu.queue[gpu.queued++];
        *queued = (struct queued){.job = job};
        buffer_append(&queued->input, job->decoder.file.data, job->decoder.file.size, &job->error);
    }
    if (gpu.queued == QUEUE_LENGTH)
        gpu.most_descriptors = (int)max64(gpu.most_descriptors, count_entries("/proc/self/fd"));
    pthread_mutex_unlock(&gpu.lock);
    return has_room ? JOB_QUEUED : JOB_BUSY;
}

static enum job_state fail_halfway(struct job *job, cuimg_status status) {
    sink_write(job->destination->sink, "half", strlen("half"), &job->error);
    error_set(&job->error, status, "pretended");
    return JOB_FAILED;
}

static enum job_state run_queued(const struct queued *queued, int turn) {
    const struct trouble *trouble = &gpu.trouble;
    struct job *job = queued->job;
    const int number = queued->input.data[queued->input.size - 1];
    if (trouble->fails_after && turn >= trouble->fails_after)
        return fail_halfway(job, CUIMG_ERROR_DEVICE);
    if (trouble->too_large_every && number % trouble->too_large_every == 0)
        return fail_halfway(job, CUIMG_ERROR_DEVICE_MEMORY);
    if (trouble->resubmit_every && number % trouble->resubmit_every == 0 && !job->decode_on_host)
        return JOB_DECLINED;
    /* Smoothing leaves these flat pictures as they are. */
    return sink_write(job->destination->sink, queued->input.data, queued->input.size, &job->error)
               ? JOB_DONE
               : JOB_FAILED;
}

/* Nothing is ever ready without waiting, so that the queue fills. */
static struct job *collect(struct executor *executor, bool wait) {
    pthread_mutex_lock(&gpu.lock);
    struct queued queued = wait && gpu.queued > 0 ? gpu.queue[--gpu.queued] : (struct queued){0};
    const int turn = queued.job ? gpu.collected++ : 0;
    pthread_mutex_unlock(&gpu.lock);
    if (queued.job)
        queued.job->state = run_queued(&queued, turn);
    buffer_free(&queued.input);
    return queued.job;
}

static void destroy(struct executor *executor) {
    assert_int_equal(gpu.queued, 0);
}

static struct executor *open_pretended(struct gpu_start *start, cuimg_error *error) {
    return gpu.trouble.absent ? NULL : &gpu.executor;
}

static void file_ended(void *user, const cuimg_result *result) {
    ++*(result->error ? &tally.failed : (result->on_gpu ? &tally.on_gpu : &tally.on_cpu));
}

static void notice(void *user, cuimg_notice level, const char *message) {
    tally.gpu_failures += level == CUIMG_NOTICE_WARNING;
}

/* Makes the policy believe that every file takes ages. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int clock_gettime(clockid_t clock, struct timespec *time) {
    static atomic_long calls;
    if (clock != CLOCK_PROCESS_CPUTIME_ID)
        return (int)syscall(SYS_clock_gettime, clock, time);
    *time = (struct timespec){.tv_sec = 1000000 * ++calls};
    return 0;
}

/* Every pixel is the file's number, and every tenth file is sixteen times as large. */
static void write_inputs(void) {
    assert_int_equal(mkdir("in", ACCESSPERMS), 0);
    for (int number = 0; number < FILES; number++) {
        char path[NAME_BYTES];
        snprintf(path, sizeof path, "in/%d.pgm", number);
        FILE *file = fopen(path, "wb");
        assert_non_null(file);
        const int side = number % 10 == 9 ? 4 * SIDE : SIDE;
        fprintf(file, "P5\n%d %d\n255\n", side, side);
        for (int i = 0; i < side * side; i++)
            fputc(number, file);
        fclose(file);
    }
}

/* Each file was reported once, and each that was made is a true copy. */
static void check_outputs(void) {
    struct buffer contents[2] = {0};
    int made = 0;
    for (int number = 0; number < FILES; number++) {
        char input[NAME_BYTES], output[NAME_BYTES];
        snprintf(input, sizeof input, "in/%d.pgm", number);
        snprintf(output, sizeof output, "out/%d.pgm", number);
        cuimg_error error;
        if (!read_file(output, &contents[1], &error))
            continue;
        assert_true(read_file(input, &contents[0], &error));
        assert_int_equal(contents[1].size, contents[0].size);
        assert_memory_equal(contents[1].data, contents[0].data, contents[0].size);
        made++;
    }
    assert_int_equal(made, tally.on_cpu + tally.on_gpu);
    assert_int_equal(made + tally.failed, FILES);
    assert_int_equal(count_entries("out"), made + 1);
    buffer_free(&contents[0]);
    buffer_free(&contents[1]);
}

static cuimg_runner *pretending_runner(const cuimg_filter *filter, cuimg_device device) {
    const cuimg_runner_options options = {
        .device = CUIMG_DEVICE_CPU, .threads = THREADS, .notice = notice};
    cuimg_runner *runner = cuimg_runner_create(filter, &options, NULL);
    assert_non_null(runner);
    runner->runner.device = device;
    runner->runner.gpu.open = open_pretended;
    return runner;
}

static void run(cuimg_device device, struct trouble trouble, uint64_t memory_budget) {
    write_inputs();
    gpu = (struct pretended_gpu){
        {submit, collect, destroy, UINT32_MAX}, trouble, .lock = PTHREAD_MUTEX_INITIALIZER};
    tally = (struct tally){0};
    cuimg_filter *filter = cuimg_filter_parse("smooth,smooth,smooth,smooth", NULL);
    cuimg_runner *runner = pretending_runner(filter, device);
    runner->runner.budget.limit = memory_budget;
    const char *inputs[] = {"in"};
    cuimg_batch *batch = cuimg_batch_plan(
        runner, &(cuimg_batch_options){.inputs = inputs, .input_count = 1, .output = "out"}, NULL);
    assert_non_null(batch);
    assert_true(cuimg_batch_run(batch, file_ended, NULL, NULL));
    assert_int_equal(runner->runner.gpu.begun, device != CUIMG_DEVICE_CPU);
    cuimg_batch_free(batch);
    cuimg_runner_free(runner);
    cuimg_filter_free(filter);
    check_outputs();
}

static const uint64_t AMPLE = UINT32_MAX, TIGHT = UINT64_C(32) * SIDE * SIDE;

static void cuda_does_all_on_the_gpu_without_holding_descriptors(void **state) {
    const int descriptors = count_entries("/proc/self/fd");
    run(CUIMG_DEVICE_CUDA, (struct trouble){.resubmit_every = 3}, AMPLE);
    assert_int_equal(tally.on_gpu, FILES);
    enum { OF_THE_RECORD = 2 }; /* its claim and its log */
    enum { WITH_SPARES = 4 * THREADS };
    assert_in_range(gpu.most_descriptors, descriptors,
                    descriptors + OF_THE_RECORD + WITH_SPARES - 1);
}

static void cuda_never_falls_back(void **state) {
    run(CUIMG_DEVICE_CUDA, (struct trouble){.too_large_every = 7, .fails_after = 50}, AMPLE);
    assert_int_equal(tally.on_cpu, 0);
    assert_in_range(tally.on_gpu, 1, 49);
    assert_int_equal(tally.gpu_failures, 0);
}

static void auto_gives_the_cpu_what_the_gpu_cannot_hold(void **state) {
    run(CUIMG_DEVICE_AUTO, (struct trouble){.resubmit_every = 3, .too_large_every = 4}, TIGHT);
    assert_int_equal(tally.failed + tally.gpu_failures, 0);
    assert_in_range(tally.on_gpu, 1, FILES - FILES / 4);
}

static void auto_says_once_that_the_gpu_failed_and_finishes(void **state) {
    run(CUIMG_DEVICE_AUTO, (struct trouble){.fails_after = 10}, AMPLE);
    assert_int_equal(tally.on_gpu, 10);
    assert_int_equal(tally.failed, 0);
    assert_int_equal(tally.gpu_failures, 1);
}

static void auto_without_a_gpu_is_the_cpu(void **state) {
    run(CUIMG_DEVICE_AUTO, (struct trouble){.absent = true}, AMPLE);
    assert_int_equal(tally.on_cpu, FILES);
    assert_int_equal(tally.gpu_failures, 0);
}

static void files_over_the_budget_are_still_made(void **state) {
    run(CUIMG_DEVICE_CPU, (struct trouble){0}, TIGHT);
    assert_int_equal(tally.on_cpu, FILES);
}

static struct budget *watched_budget;

/* All zeros if there is none. */
static cuimg_error error_on_gpu(cuimg_item item) {
    cuimg_filter *filter = cuimg_filter_parse("smooth", NULL);
    cuimg_runner *runner = pretending_runner(filter, CUIMG_DEVICE_CUDA);
    watched_budget = &runner->runner.budget;
    assert_true(cuimg_runner_submit(runner, &item, NULL));
    cuimg_result *result = cuimg_runner_collect(runner, -1);
    const cuimg_error error = result->error ? *result->error : (cuimg_error){0};
    cuimg_result_free(result);
    cuimg_runner_free(runner);
    cuimg_filter_free(filter);
    return error;
}

static void a_pipe_is_read_once_though_its_item_is_tried_twice(void **state) {
    static const char PICTURE[] = "P5\n1 1\n255\na";
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(write(ends[1], PICTURE, strlen(PICTURE)), strlen(PICTURE));
    close(ends[1]);
    char path[NAME_BYTES];
    snprintf(path, sizeof path, "/dev/fd/%d", ends[0]);
    gpu = (struct pretended_gpu){{submit, collect, destroy, UINT32_MAX},
                                 {.resubmit_every = 1},
                                 .lock = PTHREAD_MUTEX_INITIALIZER};
    assert_string_equal(
        error_on_gpu((cuimg_item){.input = path, .target = CUIMG_TO_BUFFER}).message, "");
    assert_int_equal(gpu.collected, 2);
    close(ends[0]);
}

static enum job_state open_huge_page(struct executor *executor, struct job *job,
                                     int64_t files_after, bool alone) {
    const uint64_t claimed = watched_budget->claimed;
    job->claim(job->claim_context, UINT64_MAX);
    error_set(&job->error, CUIMG_ERROR_LIMIT, "the claim grew");
    return alone && watched_budget->claimed == claimed ? JOB_DONE : JOB_FAILED;
}

/* It would wait for threads that hold their own claims while they wait for the GPU. */
static void later_pages_claim_no_memory_while_they_hold_the_gpu(void **state) {
    static const char PAGES[] = "P5 1 1 255 aP5 1 1 255 b";
    gpu = (struct pretended_gpu){.executor = {open_huge_page, collect, destroy, UINT32_MAX}};
    const cuimg_item item = {
        .data = PAGES, .size = strlen(PAGES), .target = CUIMG_TO_BUFFER, .format = "tiff"};
    assert_string_equal(error_on_gpu(item).message, "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(cuda_does_all_on_the_gpu_without_holding_descriptors),
        SCRATCH_TEST(cuda_never_falls_back),
        SCRATCH_TEST(auto_gives_the_cpu_what_the_gpu_cannot_hold),
        SCRATCH_TEST(auto_says_once_that_the_gpu_failed_and_finishes),
        SCRATCH_TEST(auto_without_a_gpu_is_the_cpu),
        SCRATCH_TEST(files_over_the_budget_are_still_made),
        cmocka_unit_test(a_pipe_is_read_once_though_its_item_is_tried_twice),
        cmocka_unit_test(later_pages_claim_no_memory_while_they_hold_the_gpu),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
