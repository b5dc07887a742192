#include "tools/bench/kernels/trial.h"

#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "backend/cpu/rows.h"
#include "backend/cuda/queue.h"
#include "backend/cuda/tables.h"
#include "plan/planner.h"
#include "tools/bench/checked.h"
#include "tools/bench/kernels/peers.h"

enum {
    TIMINGS = 9,
    MARGIN_BYTES = 64 << 20,
    FILL_BYTES = 1 << 20,
    POISON = 0xa5,
    MAX_REPEATS = 32,
};

/* Shorter work is repeated within one timing, so that the events' own time does not count. */
static const double MIN_TIMED_SECONDS = 200e-6;

static const struct gpu_options DEVICE = {0};
static struct pool *pool;
static struct queue queue;
static cudaEvent_t started, stopped;
static uint8_t *host_input, *host_result, *host_reference;
static uint8_t *device_input, *device_outputs[2];

void fill_with_noise(uint32_t *words, int64_t count, bool as_floats, uint64_t seed) {
    for (int64_t i = 0; i < count; i++) {
        seed = seed * 6364136223846793005U + 1442695040888963407U;
        words[i] = as_floats ? 0x3f000000U | (uint32_t)(seed >> 40) : (uint32_t)(seed >> 32);
    }
}

static void fill(void *as_floats, int64_t index, int slot) {
    fill_with_noise((uint32_t *)(host_input + index * FILL_BYTES), FILL_BYTES / sizeof(uint32_t),
                    *(bool *)as_floats, (uint64_t)index);
}

static void prepare_input(bool floats) {
    static int holds = -1;
    if (holds == floats)
        return;
    holds = floats;
    pool_for(pool, MAX_TRIAL_BYTES / FILL_BYTES, fill, &floats);
    check(queue_copy(&queue, device_input, host_input, MAX_TRIAL_BYTES, cudaMemcpyHostToDevice,
                     &error));
}

static double time_once(void (*work)(const void *), const void *context, int repeats) {
    float milliseconds;
    check_cuda(cudaEventRecord(started, queue.stream));
    for (int i = 0; i < repeats; i++)
        work(context);
    check_cuda(cudaEventRecord(stopped, queue.stream));
    check(queue_wait(&queue, &error));
    check_cuda(cudaEventElapsedTime(&milliseconds, started, stopped));
    return milliseconds * 1e-3 / repeats;
}

static int compare_seconds(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The work has run once already. */
static double median_seconds(void (*work)(const void *), const void *context) {
    const int repeats =
        (int)clamp64((int64_t)(MIN_TIMED_SECONDS / time_once(work, context, 1)), 1, MAX_REPEATS);
    double seconds[TIMINGS];
    for (int i = 0; i < TIMINGS; i++)
        seconds[i] = time_once(work, context, repeats);
    qsort(seconds, TIMINGS, sizeof *seconds, compare_seconds);
    return seconds[TIMINGS / 2];
}

static void copy_on_device(const void *context) {
    check(queue_copy(&queue, device_outputs[0], device_input, MAX_TRIAL_BYTES,
                     cudaMemcpyDeviceToDevice, &error));
}

static uint8_t *device_buffer(void) {
    uint8_t *memory = device_allocate(2 * MAX_TRIAL_BYTES, &error);
    check(memory);
    return memory + MARGIN_BYTES;
}

double trials_start(void) {
    check(gpu_open(&DEVICE, &error) && queue_create(&queue, NULL, &error));
    pool = pool_create((int)sysconf(_SC_NPROCESSORS_ONLN), &error);
    host_input = allocate(MAX_TRIAL_BYTES, 1, &error);
    host_reference = allocate(MAX_TRIAL_BYTES, 1, &error);
    host_result = pinned_allocate(MAX_TRIAL_BYTES, &error);
    check(pool && host_input && host_reference && host_result);
    device_input = device_buffer();
    device_outputs[0] = device_buffer();
    device_outputs[1] = device_buffer();
    check_cuda(cudaEventCreate(&started));
    check_cuda(cudaEventCreate(&stopped));
    peers_start(queue.stream);
    prepare_input(false);
    return 2.0 * MAX_TRIAL_BYTES / median_seconds(copy_on_device, NULL);
}

/* The images of a batch lie one after another. */
static struct view image_in(uint8_t *buffer, struct shape shape, int image) {
    return whole_view(shape, buffer + (size_t)image * device_image_size(&DEVICE, shape),
                      device_pitch(&DEVICE, shape));
}

struct run {
    const struct trial *trial;
    struct plan cpu, gpu;
    struct task *tasks, *device_tasks; /* each operation's, for every image */
    const struct peer *peer;
    atomic_bool differs;
};

static void run_kernels(const void *context) {
    const struct run *run = context;
    const int images = run->trial->images;
    for (int i = 0; i < run->gpu.count; i++) {
        const struct task *tasks = run->tasks + (ptrdiff_t)i * images;
        const struct task *device_tasks = run->device_tasks + (ptrdiff_t)i * images;
        for (int image = 0; run->gpu.ops[i].state_size && image < images; image++)
            check_cuda(
                cudaMemsetAsync(tasks[image].state, 0, run->gpu.ops[i].state_size, queue.stream));
        check(queue_op(&queue, &run->gpu.ops[i], tasks, device_tasks, images, true, &error));
    }
}

static bool call_peer(const struct run *run, int image) {
    const struct peer_call call = {image_in(device_input, run->gpu.in, image),
                                   image_in(device_outputs[0], run->gpu.out, image),
                                   run->gpu.in.layout,
                                   device_outputs[1],
                                   run->gpu.ops,
                                   run->tasks->tables};
    return run->peer->run(&call, run->peer->taps);
}

static void run_peer(const void *context) {
    const struct run *run = context;
    for (int image = 0; image < run->trial->images; image++)
        call_peer(run, image);
}

static void describe_tasks(struct run *run, uint8_t *tables) {
    const int images = run->trial->images;
    const size_t count = (size_t)run->gpu.count * (size_t)images;
    run->tasks = allocate(count, sizeof *run->tasks, &error);
    run->device_tasks = device_allocate(count * sizeof *run->tasks, &error);
    check(run->tasks && run->device_tasks);
    for (int i = 0; i < run->gpu.count; i++) {
        const struct op *op = &run->gpu.ops[i];
        uint8_t *states = device_outputs[0] + MAX_TRIAL_BYTES;
        for (int image = 0; image < images; image++)
            run->tasks[i * images + image] = (struct task){
                image_in(i ? device_outputs[(i - 1) % 2] : device_input, op->in, image),
                image_in(device_outputs[i % 2], op->out, image),
                tables_of_op(&run->gpu, tables, (int)i),
                states + image * round_up((int64_t)op->state_size, DEVICE_ALIGNMENT)};
    }
    check(queue_copy(&queue, run->device_tasks, run->tasks, count * sizeof *run->tasks,
                     cudaMemcpyHostToDevice, &error));
}

/* Counts the rows of all images together. */
static void compare_row(void *context, int64_t y, int slot) {
    struct run *run = context;
    const int64_t offset = y * device_pitch(&DEVICE, run->cpu.out);
    if (memcmp(host_result + offset, host_reference + offset, (size_t)row_bytes(run->cpu.out)) != 0)
        atomic_store(&run->differs, true);
}

static void make_reference(void *context, int64_t image, int slot) {
    const struct plan *plan = &((struct run *)context)->cpu;
    struct row_source input = resident_rows(plan->in, image_in(host_input, plan->in, (int)image));
    const struct view output = image_in(host_reference, plan->out, (int)image);
    struct row_source *rows = cpu_rows(plan, &input, pool, NULL, &error);
    check(rows && rows->read(rows, &output, &error));
    rows_close(rows);
}

static void check_result(struct run *run) {
    const int images = run->trial->images;
    uint8_t *result = device_outputs[(run->gpu.count - 1) % 2];
    const size_t size = (size_t)images * device_image_size(&DEVICE, run->gpu.out);
    check_cuda(cudaMemsetAsync(result, POISON, size, queue.stream));
    run_kernels(run);
    check(queue_copy(&queue, host_result, result, size, cudaMemcpyDeviceToHost, &error));
    pool_for(pool, images, make_reference, run);
    check(queue_wait(&queue, &error));
    pool_for(pool, images * run->cpu.out.height, compare_row, run);
    require(!atomic_load(&run->differs), "the GPU's result differs from the CPU's");
}

/* A crop reads only what it keeps, and a gather only the rows that it picks from. Borrowed tables
 * are a second input. */
static int64_t bytes_moved(const struct plan *plan) {
    const int64_t out = row_bytes(plan->out) * plan->out.height;
    const bool crops = plan->count == 1 && strcmp(plan->ops[0].step, "crop") == 0;
    const bool gathers = plan->count == 1 && strcmp(plan->ops[0].kind->name, "gather") == 0;
    const int64_t rows = gathers ? min64(plan->in.height, plan->out.height) : plan->in.height;
    const int64_t second = plan->ops[0].borrows_tables ? (int64_t)plan->ops[0].tables_size : 0;
    return out + second + (crops ? out : row_bytes(plan->in) * rows);
}

static void measure(struct run *run, struct figures *figures) {
    uint8_t *tables;
    check(upload_tables(&queue, &run->gpu, &tables, &error));
    prepare_input(run->gpu.in.layout.type == SAMPLE_F32);
    describe_tasks(run, tables);
    check_result(run);
    *figures = (struct figures){.seconds = median_seconds(run_kernels, run),
                                .bytes_moved = run->trial->images * bytes_moved(&run->gpu)};
    for (run->peer = peers; run->peer->steps; run->peer++) {
        if (strcmp(run->peer->steps, run->trial->name) != 0 || !call_peer(run, 0))
            continue;
        const double seconds = median_seconds(run_peer, run);
        if (!figures->peer || seconds < figures->peer_seconds) {
            figures->peer = run->peer->name;
            figures->peer_seconds = seconds;
        }
    }
    check_cuda(cudaFree(tables));
    free(run->tasks);
    check_cuda(cudaFree(run->device_tasks));
}

static bool fits(const struct plan *plan, int images) {
    size_t largest = device_image_size(&DEVICE, plan->in);
    for (int i = 0; i < plan->count; i++)
        if (device_image_size(&DEVICE, plan->ops[i].out) > largest)
            largest = device_image_size(&DEVICE, plan->ops[i].out);
    return (size_t)images * largest <= MAX_TRIAL_BYTES;
}

bool run_trial(const struct trial *trial, struct figures *figures) {
    struct chain *chain = chain_parse(trial->steps, &error);
    check(chain);
    struct run run = {.trial = trial};
    struct plan_request request = {.in = trial->shape, .max_pixels = DEFAULT_MAX_PIXELS};
    static const struct metadata adobe_rgb = {.exif.says_adobe_rgb = true};
    struct buffer profile = {0};
    check(request_profile(&request, chain, &adobe_rgb, &profile, &error));
    bool runs = plan_chain(&run.cpu, chain, &request, &error);
    request.backend = BACKEND_GPU;
    runs = runs && plan_chain(&run.gpu, chain, &request, &error) && run.gpu.count > 0 &&
           fits(&run.gpu, trial->images);
    if (runs)
        measure(&run, figures);
    plan_free(&run.cpu);
    plan_free(&run.gpu);
    buffer_free(&profile);
    chain_free(chain);
    return runs;
}
