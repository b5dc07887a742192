/* Each thread takes an item, opens it, and either does it on the CPU or hands it to the GPU. In
 * between it collects what the GPU has finished. */
#include <stdarg.h>
#include <stdio.h>
#include <sys/resource.h>
#include <time.h>

#include "core/io_wait.h"
#include "core/resources.h"
#include "run/auto_policy.h"
#include "run/runner.h"
#include "run/spare_threads.h"

/* A file of this size may outlast the batch, so threads that run out of files may join it. */
enum { HUGE_FILE_BYTES = 32 << 20 };
enum { PAUSE_NANOSECONDS = 1000000 };
/* A spare thread's stack and input are outside the budget, and may come to a third of it. */
enum { SPARES_PER_THREAD = 3, LEAST_SPARE_BYTES = 8 << 20, SPARES_PART_OF_BUDGET = 3 };

struct scheduler {
    struct runner *runner;
    struct source *source;
    int threads, most_spares;
    struct spare_threads spares;
    atomic_int idle; /* of the threads, not counting spares */
    struct auto_policy policy;
    _Atomic(struct executor *) gpu; /* from the time that files go to it */
    atomic_int on_gpu;              /* items that it has, or is being offered */
    atomic_int helping;             /* threads that took a file for which the GPU had no room */
    _Atomic(struct item *) retries; /* changed under the runner's lock */
};

struct worker {
    struct scheduler *scheduler;
    struct buffer buffer;
    struct job *job; /* in hand */
    uint64_t claim;
    double noticed_gpu_start;
};

void runner_say(const struct runner *runner, cuimg_notice level, const char *format, ...) {
    char message[2 * sizeof runner->gpu_error.message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (runner->notice)
        runner->notice(runner->user, level, message);
}

static void retry_later(struct scheduler *scheduler, struct item *item) {
    job_close(&item->job);
    item->kind->discard(item);
    pthread_mutex_lock(&scheduler->runner->lock);
    item->next = scheduler->retries;
    scheduler->retries = item;
    pthread_mutex_unlock(&scheduler->runner->lock);
}

static struct item *take_retry(struct scheduler *scheduler) {
    if (!scheduler->retries)
        return NULL;
    pthread_mutex_lock(&scheduler->runner->lock);
    struct item *item = scheduler->retries;
    if (item)
        scheduler->retries = item->next;
    pthread_mutex_unlock(&scheduler->runner->lock);
    return item;
}

/* How far an item got. */
enum stage { STAGE_OPENING, STAGE_RUNNING, STAGE_DONE };

static void end_item(struct scheduler *scheduler, struct item *item, enum stage stage,
                     bool on_gpu) {
    struct job *job = &item->job;
    /* What ran out of memory beside other files may have enough once it is alone. */
    if (stage != STAGE_DONE && job->error.status == CUIMG_ERROR_MEMORY && scheduler->threads > 1 &&
        !item->needs_all_memory) {
        item->needs_all_memory = true;
        retry_later(scheduler, item);
        return;
    }
    const bool ok = stage == STAGE_DONE && item->kind->commit(item);
    job_close(job);
    if (!ok)
        item->kind->discard(item);
    else
        ++*(on_gpu ? &scheduler->runner->made_on_gpu : &scheduler->runner->made_on_cpu);
    const bool in_writing =
        stage == STAGE_DONE || (stage == STAGE_RUNNING && job_failed_in_writing(job));
    cuimg_result result = {.error = ok ? NULL : &job->error,
                           .output_to_blame = !ok && in_writing,
                           .warnings = &job->warnings,
                           .on_gpu = on_gpu};
    if (ok)
        export_transform(job->edit.transform, &result);
    else
        job->warnings.count = 0;
    item->kind->end(item, &result);
}

static void note_gpu_failure(struct runner *runner, const cuimg_error *error) {
    pthread_mutex_lock(&runner->lock);
    const bool first = !runner->gpu_failed;
    if (first) {
        runner->gpu_error = *error;
        runner->gpu_failed = true;
    }
    pthread_mutex_unlock(&runner->lock);
    if (first && runner->device == CUIMG_DEVICE_AUTO)
        runner_say(runner, CUIMG_NOTICE_WARNING, "the GPU failed, so the CPU finishes the run: %s",
                   error->message);
}

static void return_from_gpu(struct scheduler *scheduler, struct item *item, enum job_state state) {
    const cuimg_status status = state == JOB_FAILED ? item->job.error.status : CUIMG_OK;
    if (status == CUIMG_ERROR_DEVICE)
        note_gpu_failure(scheduler->runner, &item->job.error);
    item->job.decode_on_host |= state == JOB_DECLINED;
    item->cpu_only = scheduler->runner->device == CUIMG_DEVICE_AUTO &&
                     (status == CUIMG_ERROR_DEVICE || status == CUIMG_ERROR_DEVICE_MEMORY);
    if (state == JOB_DECLINED || item->cpu_only)
        retry_later(scheduler, item);
    else
        end_item(scheduler, item, state == JOB_DONE ? STAGE_DONE : STAGE_RUNNING, true);
    scheduler->on_gpu--;
}

static bool collect_one(struct scheduler *scheduler, bool wait) {
    struct executor *gpu = scheduler->gpu;
    struct job *job = scheduler->on_gpu > 0 && gpu ? gpu->collect(gpu, wait) : NULL;
    if (job)
        return_from_gpu(scheduler, (struct item *)job, job->state);
    return job;
}

static bool may_use_gpu(const struct scheduler *scheduler, const struct item *item) {
    const struct runner *runner = scheduler->runner;
    return runner->device == CUIMG_DEVICE_CUDA ||
           (runner->device == CUIMG_DEVICE_AUTO && !item->cpu_only && !runner->gpu_failed);
}

/* Returns whether files go to the GPU from this one on. */
static bool consult_policy(struct scheduler *scheduler, const struct job *job, uint64_t file_size) {
    struct gpu_start *gpu = &scheduler->runner->gpu;
    const bool finished = gpu->finished;
    if (finished && !gpu->executor)
        return false;
    const struct forecast forecast =
        auto_policy_consider(&scheduler->policy, job, file_size, scheduler->source->left,
                             finished ? gpu->executor->device_memory : 0);
    if (forecast.advice != ADVICE_CPU && gpu_start_begin(gpu))
        runner_say(scheduler->runner, CUIMG_NOTICE_DETAIL,
                   "starting the GPU: the CPU has about %.1f s of work left, and it can take "
                   "%.0f%% of that",
                   forecast.seconds_left, 100 * forecast.spared_share);
    if (forecast.advice != ADVICE_USE_GPU || !gpu_start_await(gpu))
        return false;
    scheduler->gpu = gpu->executor;
    return true;
}

static uint64_t thread_share(const struct scheduler *scheduler) {
    return scheduler->runner->budget.limit / (uint64_t)scheduler->threads;
}

/* Others will be waiting for the memory of a large file, and so have time to help with it. */
static void claim_memory(void *context, uint64_t bytes) {
    struct worker *worker = context;
    struct runner *runner = worker->scheduler->runner;
    if (bytes > thread_share(worker->scheduler))
        worker->job->pool = runner->pool;
    budget_claim(&runner->budget, &worker->claim, bytes);
}

static void run_on_cpu(struct worker *worker, struct item *item) {
    const bool ok = job_plan_for(&item->job, BACKEND_CPU) && job_run(&item->job, NULL);
    end_item(worker->scheduler, item, ok ? STAGE_DONE : STAGE_RUNNING, false);
}

static bool help_on_cpu(struct worker *worker, struct item *item) {
    struct scheduler *scheduler = worker->scheduler;
    if (scheduler->runner->device != CUIMG_DEVICE_AUTO)
        return false;
    const bool helps =
        cpu_should_help(scheduler->helping++, scheduler->threads, scheduler->source->left);
    if (helps) {
        scheduler->on_gpu--;
        run_on_cpu(worker, item);
    }
    scheduler->helping--;
    return helps;
}

/* A queued job holds no claim, so one whose encoder needs much is done while its thread has one. */
static bool needs_gpu_alone(const struct scheduler *scheduler, const struct job *job) {
    return job_has_more_pages(job) || job_encoding_bytes(job) > thread_share(scheduler);
}

/* A later page cannot wait for more while it has the GPU, since threads that hold the rest may be
 * waiting for the GPU. */
static uint64_t bytes_for_gpu(const struct job *job, bool alone) {
    return job_has_more_pages(job)
               ? UINT64_MAX
               : job_decoding_bytes(job) + (alone ? job_encoding_bytes(job) : 0);
}

static void send_to_gpu(struct worker *worker, struct item *item) {
    struct scheduler *scheduler = worker->scheduler;
    struct executor *gpu = scheduler->gpu;
    struct job *job = &item->job;
    const bool alone = needs_gpu_alone(scheduler, job);
    claim_memory(worker, bytes_for_gpu(job, alone));
    scheduler->on_gpu++;
    enum job_state state = job_plan_for(job, BACKEND_GPU) ? JOB_BUSY : JOB_FAILED;
    while (state == JOB_BUSY &&
           (state = gpu->submit(gpu, job, scheduler->source->left, alone)) == JOB_BUSY) {
        if (collect_one(scheduler, false))
            continue;
        if (help_on_cpu(worker, item))
            return;
        collect_one(scheduler, true);
    }
    if (state != JOB_QUEUED)
        return_from_gpu(scheduler, item, state);
}

static bool open_job(struct worker *worker, struct item *item, struct input *input) {
    const struct scheduler *scheduler = worker->scheduler;
    struct job *job = &item->job;
    if (input->size >= HUGE_FILE_BYTES)
        job->pool = scheduler->runner->pool;
    job->claim = claim_memory;
    job->claim_context = worker;
    if (item->needs_all_memory)
        claim_memory(worker, UINT64_MAX);
    const bool for_gpu = scheduler->gpu && may_use_gpu(scheduler, item);
    return job_open(job, input, for_gpu ? BACKEND_GPU : BACKEND_CPU) &&
           (!item->kind->job_opened || item->kind->job_opened(item, input));
}

static bool check_device(const struct scheduler *scheduler, cuimg_error *error) {
    const struct runner *runner = scheduler->runner;
    if (runner->device != CUIMG_DEVICE_CUDA || (scheduler->gpu && !runner->gpu_failed))
        return true;
    *error = scheduler->gpu ? runner->gpu_error : runner->gpu.error;
    return false;
}

/* Busy cores delay CUDA's start by more than they get done meanwhile. The disk need not pause with
 * them. Returns whether it waited. */
static bool give_way_to_gpu_start(struct worker *worker) {
    const struct gpu_start *gpu = &worker->scheduler->runner->gpu;
    struct source *source = worker->scheduler->source;
    bool waited = false;
    while (gpu->begun && !gpu->finished && source->left > 0) {
        const double now = clock_seconds();
        worker->noticed_gpu_start = worker->noticed_gpu_start > 0 ? worker->noticed_gpu_start : now;
        if (is_slow_start(now - worker->noticed_gpu_start))
            break;
        if (source->prefetch)
            source->prefetch(source);
        nanosleep(&(struct timespec){.tv_nsec = PAUSE_NANOSECONDS}, NULL);
        waited = true;
    }
    return waited;
}

static bool goes_to_gpu(struct worker *worker, const struct item *item) {
    struct scheduler *scheduler = worker->scheduler;
    const struct job *job = &item->job;
    if (scheduler->runner->device == CUIMG_DEVICE_CUDA)
        return true;
    /* The cores would do many of these at once, and the GPU only one. */
    if (!may_use_gpu(scheduler, item) ||
        (needs_gpu_alone(scheduler, job) && scheduler->source->left > 0))
        return false;
    if (job->plan->backend == BACKEND_GPU || consult_policy(scheduler, job, job->input->size))
        return true;
    return give_way_to_gpu_start(worker) &&
           (scheduler->gpu || consult_policy(scheduler, job, job->input->size));
}

static void make_up_for_waiting(const struct worker *worker) {
    struct scheduler *scheduler = worker->scheduler;
    const double seconds = take_io_wait();
    if (seconds == 0)
        return;
    const int64_t affordable = (int64_t)scheduler->runner->budget.limit / SPARES_PART_OF_BUDGET /
                               max64((int64_t)worker->buffer.capacity, LEAST_SPARE_BYTES);
    const int64_t most = min64(min64(scheduler->most_spares, affordable),
                               scheduler->source->left + scheduler->on_gpu);
    if (spare_threads_note_wait(&scheduler->spares, seconds, most))
        runner_say(scheduler->runner, CUIMG_NOTICE_DETAIL,
                   "the file system is slow, so more files are taken at a time");
}

static void start_item(struct worker *worker, struct item *item) {
    struct scheduler *scheduler = worker->scheduler;
    struct job *job = worker->job = &item->job;
    job->recipe = &scheduler->runner->recipe;
    const bool is_among_last = scheduler->source->left < pool_threads(scheduler->runner->pool);
    job->pool = is_among_last ? scheduler->runner->pool : NULL;
    struct input input = input_of_memory((struct bytes){0});
    struct io_span span;
    io_span_begin(&span, job->recipe->timing, "read");
    const bool readable =
        check_device(scheduler, &job->error) && item->kind->open(item, &input, &worker->buffer);
    io_span_end(&span);
    make_up_for_waiting(worker);
    if (!readable || !open_job(worker, item, &input))
        end_item(scheduler, item, STAGE_OPENING, false);
    else if (goes_to_gpu(worker, item))
        send_to_gpu(worker, item);
    else
        run_on_cpu(worker, item);
    input_close(&input);
    if (worker->buffer.capacity > thread_share(scheduler))
        buffer_free(&worker->buffer);
    budget_release(&scheduler->runner->budget, &worker->claim);
}

/* Returns false if the source, the retries and the GPU were all empty. */
static bool work_once(struct worker *worker) {
    struct scheduler *scheduler = worker->scheduler;
    make_up_for_waiting(worker);
    if (collect_one(scheduler, false))
        return true;
    struct item *item = take_retry(scheduler);
    item = item ? item : scheduler->source->next(scheduler->source);
    if (item)
        start_item(worker, item);
    else if (scheduler->on_gpu > 0)
        collect_one(scheduler, true);
    else
        return false;
    return true;
}

/* A thread leaves only once it finds nothing to do, so whatever it has put into the retries or
 * the GPU is seen to. It then returns to the pool, and helps with the files still running. */
static void work(void *context, int64_t index, int slot) {
    struct scheduler *scheduler = context;
    struct source *source = scheduler->source;
    struct worker worker = {.scheduler = scheduler};
    for (;; scheduler->idle--) {
        while (work_once(&worker))
            continue;
        scheduler->idle++;
        if (!source->await || !source->await(source))
            break;
    }
    buffer_free(&worker.buffer);
}

/* A spare may stop with its files still on the GPU only while the others are there to collect. */
static void stand_in(void *context, int64_t index, int slot) {
    struct scheduler *scheduler = context;
    struct worker worker = {.scheduler = scheduler};
    while ((scheduler->idle > 0 || spare_is_needed(&scheduler->spares, index)) &&
           work_once(&worker))
        continue;
    buffer_free(&worker.buffer);
}

/* A file in progress has its output open, and a large one its input too. */
static int64_t files_that_may_be_open(void) {
    enum { OTHER_DESCRIPTORS = 10 }; /* the standard streams, a report, a batch's record */
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur > INT32_MAX)
        return INT32_MAX;
    return max64(((int64_t)limit.rlim_cur - OTHER_DESCRIPTORS) / 2, 1);
}

static int most_spares(int threads, int64_t most_threads) {
    /* One thread is asked for where the files must be done in order. */
    const int64_t wanted = threads > 1 ? SPARES_PER_THREAD * threads : 0;
    return (int)clamp64(min64(most_threads, threads_that_fit()) - threads, 0, wanted);
}

void runner_drain(struct runner *runner, struct source *source, int64_t most_threads) {
    const int threads = pool_threads(runner->pool);
    const int64_t most = min64(most_threads, files_that_may_be_open());
    struct scheduler scheduler = {
        .runner = runner,
        .source = source,
        .threads = (int)clamp64(most, 1, threads),
        .most_spares = most_spares(threads, most),
        .policy = auto_policy_begin(threads),
        .gpu = runner->device == CUIMG_DEVICE_CUDA ? gpu_start_await(&runner->gpu) : NULL,
    };
    spare_threads_init(&scheduler.spares, runner->pool, stand_in, &scheduler);
    pthread_mutex_lock(&runner->draining);
    pool_for(runner->pool, scheduler.threads, work, &scheduler);
    spare_threads_end(&scheduler.spares);
    pthread_mutex_unlock(&runner->draining);
}
