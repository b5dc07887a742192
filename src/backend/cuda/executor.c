/* Keeps several batches going at once, so that reading, upload, kernels, download and writing
 * overlap. It has no thread of its own: whoever submits or collects does what is due. */
#include "backend/cuda/batch.h"
#include "core/deadline.h"

enum {
    /* One fills and one drains while two run, each in the gaps that the other leaves. */
    SLOTS = 4,
    /* Holds about as many full-HD photographs as a large GPU decodes at once. */
    MAX_SLOT_GIBIBYTES = 4,
    MAX_OUTLETS = 32,
};

/* How often the device is asked whether a batch is done. */
static const double POLL_SECONDS = 200e-6;
/* A batch waits this long for more files, even if the device has nothing to do. */
static const double GATHERING_SECONDS = 2e-3;

enum slot_state {
    SLOT_IDLE,
    SLOT_FILLING,
    SLOT_CLOSED,   /* to new entries; its last writer launches it */
    SLOT_CHANGING, /* a thread is launching or finishing it, without the lock */
    SLOT_RUNNING,
    SLOT_DRAINING
};

struct slot {
    struct gpu_batch batch;
    enum slot_state state;
    bool outgrown;      /* its last batch had to leave a file to the next */
    double opened;      /* when it took its first entry */
    int writers;        /* threads that are uploading an entry */
    int claimed, ended; /* entries, while draining */
    cuimg_error failure;
};

/* A run of finished entries that one download brings back. Any thread may write the next. */
struct outlet {
    struct downloader downloader;
    bool in_use;
    struct slot *slot;
    int next, end;
    const uint8_t *encoded_end;
};

struct gpu_executor {
    struct executor executor;
    struct gpu *gpu;
    struct timing *timing;
    struct uploader *uploader;

    /* Held from a place in an arena to the matching one in the ring, which keeps the two in the
     * same order, and while an image has the device to itself. Taken before `lock`. */
    pthread_mutex_t admission;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct slot slots[SLOTS];
    int slot_count;  /* of those, which the budget provides for */
    int batch_files; /* with which a batch is full */
    struct outlet outlets[MAX_OUTLETS];
    double last_poll;
    cuimg_error failure; /* of the device, after which nothing is queued */
};

/* Functions from here to submit() are called with the lock held. */

static struct slot *slot_in_state(struct gpu_executor *executor, enum slot_state state) {
    for (int i = 0; i < executor->slot_count; i++)
        if (executor->slots[i].state == state)
            return &executor->slots[i];
    return NULL;
}

static bool all_idle(const struct gpu_executor *executor) {
    for (int i = 0; i < SLOTS; i++)
        if (executor->slots[i].state != SLOT_IDLE)
            return false;
    return true;
}

static void note_failure(struct gpu_executor *executor, const cuimg_error *error) {
    if (error->status == CUIMG_ERROR_DEVICE && executor->failure.status == CUIMG_OK)
        executor->failure = *error;
}

static void empty_if_drained(struct slot *slot) {
    if (slot->ended == slot->batch.count) {
        batch_empty(&slot->batch);
        *slot = (struct slot){.batch = slot->batch, .state = SLOT_IDLE, .outgrown = slot->outgrown};
    }
}

/* Takes the slot one step on, and lets the other threads work meanwhile. */
static void advance(struct gpu_executor *executor, struct slot *slot,
                    bool (*step)(struct gpu_batch *, cuimg_error *), enum slot_state next) {
    slot->state = SLOT_CHANGING;
    pthread_mutex_unlock(&executor->lock);
    cuimg_error error;
    const bool ok = step(&slot->batch, &error);
    if (!ok) /* nothing may still be using the arena when it is handed out again */
        (void)queue_wait(&slot->batch.queue, &(cuimg_error){0});
    pthread_mutex_lock(&executor->lock);
    slot->state = ok ? next : SLOT_DRAINING;
    if (!ok) {
        slot->failure = error;
        note_failure(executor, &error);
    }
    if (slot->state == SLOT_DRAINING)
        empty_if_drained(slot);
    pthread_cond_broadcast(&executor->changed);
}

static bool launch_one_due(struct gpu_executor *executor) {
    for (struct slot *slot = executor->slots; slot < executor->slots + SLOTS; slot++) {
        if (slot->state == SLOT_CLOSED && slot->writers == 0) {
            advance(executor, slot, batch_launch, SLOT_RUNNING);
            return true;
        }
    }
    return false;
}

static bool finish_one_done(struct gpu_executor *executor) {
    const double now = clock_seconds();
    if (now - executor->last_poll < POLL_SECONDS)
        return false;
    for (struct slot *slot = executor->slots; slot < executor->slots + SLOTS; slot++) {
        if (slot->state == SLOT_RUNNING &&
            cudaStreamQuery(slot->batch.queue.stream) != cudaErrorNotReady) {
            advance(executor, slot, batch_finish, SLOT_DRAINING);
            return true;
        }
    }
    executor->last_poll = now;
    return false;
}

static void close_filling(struct gpu_executor *executor) {
    struct slot *slot = slot_in_state(executor, SLOT_FILLING);
    if (slot)
        slot->state = SLOT_CLOSED;
}

/* A photograph takes its thread block some tens of milliseconds, however few others are with it.
 * So a batch goes on filling for as long as the device is busy with the one before. */
static void close_if_due(struct gpu_executor *executor, bool no_more_files) {
    const struct slot *filling = slot_in_state(executor, SLOT_FILLING);
    const bool device_is_busy = slot_in_state(executor, SLOT_CLOSED) ||
                                slot_in_state(executor, SLOT_CHANGING) ||
                                slot_in_state(executor, SLOT_RUNNING);
    if (filling && !device_is_busy &&
        (no_more_files || clock_seconds() - filling->opened >= GATHERING_SECONDS))
        close_filling(executor);
}

static void release_idle_memory(struct gpu_executor *executor) {
    for (struct slot *slot = executor->slots; slot < executor->slots + SLOTS; slot++)
        if (slot->state == SLOT_IDLE)
            arena_release(&slot->batch.arena);
}

static int64_t largest_slot(const struct gpu_executor *executor) {
    return min64((int64_t)executor->executor.device_memory / executor->slot_count,
                 (int64_t)MAX_SLOT_GIBIBYTES << 30);
}

/* A slot takes memory for the files in sight, supposing that they are about as large as this one.
 * Freeing waits for the whole device, so it grows seldom, and then at least twofold. */
static bool provide_memory(struct gpu_executor *executor, struct slot *slot, size_t needed,
                           int64_t files_after, cuimg_error *error) {
    struct arena *arena = &slot->batch.arena;
    const int64_t expected =
        (int64_t)needed * (1 + min64(files_after, executor->batch_files) * 3 / 2);
    const size_t wanted =
        (size_t)min64(max64(expected, 2 * (int64_t)arena->capacity), largest_slot(executor));
    const bool grows =
        slot->outgrown && (size_t)expected > arena->capacity && wanted >= 2 * arena->capacity;
    slot->outgrown = false;
    if (arena->capacity >= needed && !grows)
        return true;
    return arena_allocate(arena, needed, wanted, error);
}

/* NULL, with the error's status still CUIMG_OK, where a batch has to end first. */
static struct slot *slot_with_room(struct gpu_executor *executor, const struct entry *entry,
                                   int64_t files_after, cuimg_error *error) {
    struct slot *slot = slot_in_state(executor, SLOT_FILLING);
    if (slot && batch_has_room(&slot->batch, entry))
        return slot;
    if (slot)
        slot->outgrown = true;
    close_filling(executor);
    slot = slot_in_state(executor, SLOT_IDLE);
    if (!slot || provide_memory(executor, slot, batch_size_for(entry), files_after, error))
        return slot;
    if (error->status == CUIMG_ERROR_DEVICE_MEMORY)
        error->status = CUIMG_OK;
    return NULL;
}

static void claim_entries(struct outlet *outlet, struct slot *slot) {
    struct entry *const *entries = slot->batch.order;
    downloader_forget(&outlet->downloader);
    outlet->slot = slot;
    outlet->next = slot->claimed;
    const struct bytes first = entries[slot->claimed++]->encoded;
    size_t size = first.size;
    for (; size > 0 && slot->claimed < slot->batch.count; slot->claimed++) {
        const struct bytes next = entries[slot->claimed]->encoded;
        if (next.size == 0 || next.data != first.data + size || size + next.size > DOWNLOAD_BYTES)
            break;
        size += next.size;
    }
    outlet->encoded_end = size > 0 ? first.data + size : NULL;
    outlet->end = slot->claimed;
}

static struct outlet *outlet_with_entry(struct gpu_executor *executor) {
    struct outlet *empty = NULL;
    for (struct outlet *outlet = executor->outlets; outlet < executor->outlets + MAX_OUTLETS;
         outlet++) {
        if (!outlet->in_use && outlet->next < outlet->end)
            return outlet;
        if (!outlet->in_use && !empty)
            empty = outlet;
    }
    for (struct slot *slot = executor->slots; slot < executor->slots + SLOTS; slot++) {
        if (empty && slot->state == SLOT_DRAINING && slot->claimed < slot->batch.count) {
            claim_entries(empty, slot);
            return empty;
        }
    }
    return NULL;
}

static void wait_a_moment(struct gpu_executor *executor) {
    const struct timespec deadline = deadline_after(POLL_SECONDS);
    pthread_cond_clockwait(&executor->changed, &executor->lock, CLOCK_MONOTONIC, &deadline);
}

static struct job *end_entry(struct gpu_executor *executor, struct outlet *outlet) {
    struct slot *slot = outlet->slot;
    const struct entry *entry = slot->batch.order[outlet->next++];
    struct job *job = entry->job;
    job->state = JOB_FAILED;
    outlet->in_use = true;
    pthread_mutex_unlock(&executor->lock);
    if (slot->failure.status != CUIMG_OK) {
        job->error = slot->failure;
    } else if (entry->declined) {
        job->state = JOB_DECLINED;
    } else if (entry_deliver(entry, &outlet->downloader, outlet->encoded_end)) {
        job->state = JOB_DONE;
    }
    pthread_mutex_lock(&executor->lock);
    outlet->in_use = false;
    if (job->state == JOB_FAILED)
        note_failure(executor, &job->error);
    slot->ended++;
    empty_if_drained(slot);
    return job;
}

/* For an image that no batch can hold: it gets the whole budget, and goes through in bands. */
static enum job_state run_alone(struct gpu_executor *executor, struct job *job) {
    close_filling(executor);
    if (!all_idle(executor))
        return JOB_BUSY;
    release_idle_memory(executor);
    pthread_mutex_unlock(&executor->lock);
    const bool ok = job_run(job, executor->gpu);
    pthread_mutex_lock(&executor->lock);
    return ok ? JOB_DONE : JOB_FAILED;
}

/* On JOB_QUEUED, *entry has moved into *slot, of which the caller is now a writer. */
static enum job_state admit(struct gpu_executor *executor, struct entry **entry, struct slot **slot,
                            int64_t files_after, bool alone) {
    struct job *job = (*entry)->job;
    job->error.status = executor->failure.status;
    if (job->error.status != CUIMG_OK) {
        job->error = executor->failure;
        return JOB_FAILED;
    }
    if (alone || entry_part_size(*entry) == 0 ||
        (int64_t)batch_size_for(*entry) > largest_slot(executor))
        return run_alone(executor, job);
    struct slot *chosen = slot_with_room(executor, *entry, files_after, &job->error);
    if (!chosen && job->error.status == CUIMG_OK)
        return all_idle(executor) ? run_alone(executor, job) : JOB_BUSY;
    struct entry *added = chosen ? batch_add(&chosen->batch, *entry, &job->error) : NULL;
    if (!added)
        return JOB_FAILED;
    *entry = added;
    *slot = chosen;
    if (chosen->state == SLOT_IDLE)
        chosen->opened = clock_seconds();
    chosen->state = chosen->batch.count < executor->batch_files ? SLOT_FILLING : SLOT_CLOSED;
    chosen->writers++;
    return JOB_QUEUED;
}

static enum job_state submit(struct executor *base, struct job *job, int64_t files_after,
                             bool alone) {
    struct gpu_executor *executor = (struct gpu_executor *)base;
    if (!device_enter(executor->gpu, &job->error))
        return JOB_FAILED;
    struct entry described = entry_of(job, &executor->gpu->options), *entry = &described;
    const size_t part_size = entry_part_size(entry);
    uploader_prepare(executor->uploader, part_size);
    struct slot *slot = NULL;
    struct upload first_part;
    pthread_mutex_lock(&executor->admission);
    pthread_mutex_lock(&executor->lock);
    enum job_state state = admit(executor, &entry, &slot, files_after, alone);
    pthread_mutex_unlock(&executor->lock);
    const bool begun = slot && upload_begin(executor->uploader, &slot->batch.queue, entry->input,
                                            part_size, &first_part, &job->error);
    pthread_mutex_unlock(&executor->admission);
    if (slot)
        state = begun ? entry_upload(entry, executor->uploader, &slot->batch.queue, first_part)
                      : JOB_FAILED;

    pthread_mutex_lock(&executor->lock);
    if (state == JOB_FAILED)
        note_failure(executor, &job->error);
    if (state != JOB_QUEUED)
        entry->job = NULL;
    if (slot)
        slot->writers--;
    while (launch_one_due(executor))
        continue;
    pthread_mutex_unlock(&executor->lock);
    device_leave();
    return state;
}

static struct job *collect(struct executor *base, bool wait) {
    struct gpu_executor *executor = (struct gpu_executor *)base;
    /* If this fails, so does the next call that a job depends on. */
    const bool entered = device_enter(executor->gpu, &(cuimg_error){0});
    pthread_mutex_lock(&executor->lock);
    do
        close_if_due(executor, wait);
    while (launch_one_due(executor) || finish_one_done(executor));
    struct outlet *outlet = outlet_with_entry(executor);
    struct job *job = outlet ? end_entry(executor, outlet) : NULL;
    if (!job && wait)
        wait_a_moment(executor);
    pthread_mutex_unlock(&executor->lock);
    if (entered)
        device_leave();
    return job;
}

static void destroy(struct executor *base) {
    struct gpu_executor *executor = (struct gpu_executor *)base;
    const bool entered = device_enter(executor->gpu, &(cuimg_error){0});
    for (int i = 0; i < MAX_OUTLETS; i++)
        downloader_destroy(&executor->outlets[i].downloader);
    for (struct slot *slot = executor->slots; slot < executor->slots + SLOTS; slot++) {
        /* A batch that all of its files have left was never launched, and has an upload open. */
        if (slot->state != SLOT_IDLE)
            (void)uploader_flush(executor->uploader, &slot->batch.queue, &(cuimg_error){0});
        batch_destroy(&slot->batch);
    }
    uploader_destroy(executor->uploader);
    if (entered)
        device_leave();
    free(executor);
}

/* One after another, so that CUDA deals them out evenly to its hardware queues. */
static bool create_queues(struct gpu_executor *executor, cuimg_error *error) {
    if (!device_enter(executor->gpu, error))
        return false;
    bool ok = true;
    for (int i = 0; ok && i < SLOTS; i++)
        ok = queue_create(&executor->slots[i].batch.queue, executor->timing, error);
    device_leave();
    return ok;
}

struct executor *gpu_executor_create(struct gpu *gpu, struct timing *timing, cuimg_error *error) {
    struct gpu_executor *executor = allocate(1, sizeof *executor, error);
    if (!executor)
        return NULL;
    const int64_t budget = (int64_t)gpu->options.memory_budget;
    const int64_t slot_size = (int64_t)MAX_SLOT_GIBIBYTES << 30;
    /* Where memory is short, larger batches gain more than one more does. */
    const int batch_files = gpu->options.batch_files;
    const int slot_count = batch_files || budget >= SLOTS * slot_size ? SLOTS : SLOTS - 1;
    *executor = (struct gpu_executor){
        .executor = {submit, collect, destroy, gpu->options.memory_budget},
        .gpu = gpu,
        .timing = timing,
        .uploader = uploader_create(&gpu->options, error),
        .slot_count = slot_count,
        .batch_files = batch_files ? batch_files : MAX_BATCH_ENTRIES,
        .admission = PTHREAD_MUTEX_INITIALIZER,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    for (int i = 0; i < SLOTS; i++)
        executor->slots[i].batch =
            (struct gpu_batch){.uploader = executor->uploader,
                               .arena = {.tight = gpu->options.tight_buffers},
                               .rehearsed = gpu->options.shared_with_caller};
    for (int i = 0; i < MAX_OUTLETS; i++)
        executor->outlets[i].downloader.timing = timing;
    if (executor->uploader && create_queues(executor, error))
        return &executor->executor;
    destroy(&executor->executor);
    return NULL;
}
