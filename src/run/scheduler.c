#include "run/scheduler.h"

#include <sched.h>
#include <time.h>

#include "plan/bands.h"
#include "run/batch/file_job.h"

/* A file of this size may outlast the batch, so threads that run out of files may join it. */
enum { HUGE_FILE_BYTES = 32 << 20 };
enum { PAUSE_NANOSECONDS = 1000000 };

struct scheduler {
    const struct batch *batch;
    const struct run_setup *setup;
    struct rounds rounds;
    struct executor *cpu;
    _Atomic(struct executor *) gpu; /* from the time that files go to it */
    atomic_int helping;             /* threads that took a file for which the GPU had no room */

    pthread_mutex_t lock;
    _Atomic(struct file_job *) retries;
    atomic_bool gpu_failed;
    cuimg_error gpu_error;
};

/* What ran out of memory beside other files may have enough once it is alone. */
static bool put_off_until_alone(struct scheduler *scheduler, struct file_job *file) {
    return file->job.error.status == CUIMG_ERROR_MEMORY &&
           file_job_put_off(file, &scheduler->rounds, UINT64_MAX);
}

static void end_file(const struct scheduler *scheduler, struct file_job *file, bool ok,
                     const char *culprit, bool on_gpu) {
    const struct file_result result = {
        .input = file->input,
        .output = file->output.path,
        .error = ok ? NULL : &file->job.error,
        .culprit = culprit,
        .on_gpu = on_gpu,
        .warnings = ok ? &file->job.warnings : NULL,
    };
    scheduler->setup->observer->file_ended(scheduler->setup->observer, &result);
    file_job_free(file);
}

/* Once the input has been read, only the output can give an error of input or output. */
static void commit_or_fail(const struct scheduler *scheduler, struct file_job *file, bool done,
                           bool on_gpu) {
    const bool ok = done && output_commit(&file->output, &file->job.error);
    const bool in_writing = done || file->job.error.status == CUIMG_ERROR_IO;
    end_file(scheduler, file, ok, in_writing ? file->output.path : file->input, on_gpu);
}

static void retry_later(struct scheduler *scheduler, struct file_job *file) {
    output_discard(&file->output);
    pthread_mutex_lock(&scheduler->lock);
    file->next = scheduler->retries;
    scheduler->retries = file;
    pthread_mutex_unlock(&scheduler->lock);
}

static struct file_job *take_retry(struct scheduler *scheduler) {
    if (!scheduler->retries)
        return NULL;
    pthread_mutex_lock(&scheduler->lock);
    struct file_job *file = scheduler->retries;
    if (file)
        scheduler->retries = file->next;
    pthread_mutex_unlock(&scheduler->lock);
    return file;
}

static void note_gpu_failure(struct scheduler *scheduler, const cuimg_error *error) {
    const struct run_setup *setup = scheduler->setup;
    pthread_mutex_lock(&scheduler->lock);
    if (!scheduler->gpu_failed) {
        scheduler->gpu_error = *error;
        scheduler->gpu_failed = true;
        if (setup->mode == DEVICE_AUTO)
            setup->observer->gpu_failed(setup->observer, error);
    }
    pthread_mutex_unlock(&scheduler->lock);
}

static void return_from_gpu(struct scheduler *scheduler, struct file_job *file,
                            enum job_state state) {
    const cuimg_status status = state == JOB_FAILED ? file->job.error.status : CUIMG_OK;
    if (status == CUIMG_ERROR_DEVICE)
        note_gpu_failure(scheduler, &file->job.error);
    file->cpu_only = scheduler->setup->mode == DEVICE_AUTO &&
                     (status == CUIMG_ERROR_DEVICE || status == CUIMG_ERROR_DEVICE_MEMORY);
    if (state == JOB_RESUBMIT || file->cpu_only)
        retry_later(scheduler, file);
    else
        commit_or_fail(scheduler, file, state == JOB_DONE, true);
}

static bool collect_one(struct scheduler *scheduler, bool wait) {
    struct executor *gpu = scheduler->gpu;
    struct job *job = gpu ? gpu->collect(gpu, wait) : NULL;
    if (job)
        return_from_gpu(scheduler, (struct file_job *)job, job->state);
    return job;
}

/* Returns whether files go to the GPU from this one on. */
static bool consult_policy(struct scheduler *scheduler, const struct file_job *file,
                           const struct conversion *conversion) {
    const struct run_setup *setup = scheduler->setup;
    const bool finished = setup->gpu->finished;
    if (finished && !setup->gpu->executor)
        return false;
    const struct forecast forecast = auto_policy_consider(
        setup->policy, conversion, file->job.input.size, scheduler->rounds.left_in_batch,
        finished ? setup->gpu->executor->device_memory : 0);
    if (forecast.advice != ADVICE_CPU && gpu_start_begin(setup->gpu))
        setup->observer->gpu_called(setup->observer, &forecast);
    if (forecast.advice != ADVICE_USE_GPU || !gpu_start_await(setup->gpu))
        return false;
    scheduler->gpu = setup->gpu->executor;
    return true;
}

static bool may_use_gpu(const struct scheduler *scheduler, const struct file_job *file) {
    return scheduler->setup->mode != DEVICE_CPU && !file->cpu_only && !scheduler->gpu_failed;
}

static uint64_t memory_on_cpu(const struct job *job, const struct conversion *conversion) {
    const struct shape out = conversion->plan->out;
    const int64_t in_writer =
        conversion->format->writes_whole ? out.width * out.height * MAX_CHANNELS : 0;
    const struct band_sizes sizes = {band_bytes(job->pool), 1, pool_threads(job->pool)};
    return job->input.size + conversion->decoder.held_bytes +
           bands_memory(conversion->plan, &sizes) + (uint64_t)in_writer;
}

static bool admit_to_cpu(struct job *job, const struct conversion *conversion) {
    struct file_job *file = (struct file_job *)job;
    struct scheduler *scheduler = file->scheduler;
    if (may_use_gpu(scheduler, file) && consult_policy(scheduler, file, conversion))
        return false;
    return scheduler->rounds.width == 1 ||
           !file_job_put_off(file, &scheduler->rounds, memory_on_cpu(job, conversion));
}

/* Returns false, and leaves the file to the caller, if it turns out to be one for the GPU. */
static bool run_on_cpu(struct scheduler *scheduler, struct file_job *file) {
    const enum job_state state = scheduler->cpu->submit(scheduler->cpu, &file->job);
    if (state == JOB_DONE || (state == JOB_FAILED && !put_off_until_alone(scheduler, file)))
        commit_or_fail(scheduler, file, state == JOB_DONE, false);
    else if (file->put_off)
        file_job_free(file);
    else
        return false;
    return true;
}

static bool help_on_cpu(struct scheduler *scheduler, struct file_job *file) {
    if (scheduler->setup->mode != DEVICE_AUTO)
        return false;
    const bool helps = cpu_should_help(scheduler->helping++, scheduler->rounds.width,
                                       scheduler->rounds.left_in_batch);
    if (helps) {
        file->cpu_only = true;
        run_on_cpu(scheduler, file);
    }
    scheduler->helping--;
    return helps;
}

static void send_to_gpu(struct scheduler *scheduler, struct file_job *file) {
    struct executor *gpu = scheduler->gpu;
    enum job_state state;
    while ((state = gpu->submit(gpu, &file->job)) == JOB_BUSY) {
        if (collect_one(scheduler, false))
            continue;
        if (help_on_cpu(scheduler, file))
            return;
        if (!collect_one(scheduler, true))
            sched_yield();
    }
    if (state != JOB_QUEUED)
        return_from_gpu(scheduler, file, state);
}

static struct pool *pool_for_file(const struct scheduler *scheduler, const struct file_job *file) {
    const struct rounds *rounds = &scheduler->rounds;
    const bool threads_to_spare =
        rounds->width < rounds->threads || rounds->left_in_round < rounds->threads;
    return threads_to_spare || file->job.input.size >= HUGE_FILE_BYTES ? scheduler->setup->pool
                                                                       : NULL;
}

static void start_file(struct scheduler *scheduler, struct file_job *file, struct buffer *buffer) {
    const bool gpu_only = scheduler->setup->mode == DEVICE_CUDA;
    if (gpu_only && scheduler->gpu_failed) {
        file->job.error = scheduler->gpu_error;
        end_file(scheduler, file, false, file->input, true);
    } else if (file_job_load(file, buffer, &scheduler->rounds)) {
        file->job.pool = pool_for_file(scheduler, file);
        if (gpu_only || (scheduler->gpu && may_use_gpu(scheduler, file)) ||
            !run_on_cpu(scheduler, file))
            send_to_gpu(scheduler, file);
    } else if (file->put_off || put_off_until_alone(scheduler, file)) {
        file_job_free(file);
    } else {
        end_file(scheduler, file, false, file->input, false);
    }
}

static struct file_job *take_new_file(struct scheduler *scheduler) {
    const struct run_setup *setup = scheduler->setup;
    for (int64_t index; (index = rounds_take(&scheduler->rounds)) >= 0;) {
        struct file_paths paths;
        batch_paths(scheduler->batch, index, &paths);
        cuimg_error error;
        struct file_job *file =
            listing_readable(scheduler->batch->listing, index, &error)
                ? file_job_create(scheduler->batch, index, &paths, setup->timing, &error)
                : NULL;
        if (file) {
            file->scheduler = scheduler;
            file->job.admit = admit_to_cpu;
            return file;
        }
        const struct file_result result = {
            .input = paths.input, .output = paths.output, .error = &error, .culprit = paths.input};
        setup->observer->file_ended(setup->observer, &result);
    }
    return NULL;
}

static void give_way_to_gpu_start(const struct scheduler *scheduler, int64_t thread,
                                  double *noticed) {
    const struct gpu_start *gpu = scheduler->setup->gpu;
    while (gpu->begun && !gpu->finished && scheduler->rounds.left_in_round > 0) {
        const double now = clock_seconds();
        *noticed = *noticed > 0 ? *noticed : now;
        if (!should_give_way(thread, scheduler->rounds.width, now - *noticed))
            return;
        nanosleep(&(struct timespec){.tv_nsec = PAUSE_NANOSECONDS}, NULL);
    }
}

/* A thread leaves only after finding both the retries and the GPU empty, so whatever it has put
 * into either is seen to. It then returns to the pool, and helps with the files still running. */
static void work(void *context, int64_t index, int slot) {
    struct scheduler *scheduler = context;
    struct buffer input = {0};
    double noticed_gpu_start = 0;
    for (;;) {
        give_way_to_gpu_start(scheduler, index, &noticed_gpu_start);
        if (collect_one(scheduler, false))
            continue;
        struct file_job *file = take_retry(scheduler);
        file = file ? file : take_new_file(scheduler);
        if (file)
            start_file(scheduler, file, &input);
        else if (!collect_one(scheduler, true))
            break;
    }
    buffer_free(&input);
}

bool run_batch(const struct batch *batch, const struct run_setup *setup, cuimg_error *error) {
    const int threads = pool_threads(setup->pool);
    struct scheduler scheduler = {
        .batch = batch,
        .setup = setup,
        .cpu = cpu_executor_create(batch->request->recipe, setup->timing, error),
        .gpu = setup->mode == DEVICE_CUDA ? setup->gpu->executor : NULL,
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    if (!scheduler.cpu)
        return false;
    const bool ok = rounds_create(&scheduler.rounds, batch, threads, setup->memory_budget, error);
    while (ok && rounds_advance(&scheduler.rounds))
        pool_for(setup->pool, scheduler.rounds.width, work, &scheduler);
    rounds_free(&scheduler.rounds);
    scheduler.cpu->destroy(scheduler.cpu);
    return ok;
}
