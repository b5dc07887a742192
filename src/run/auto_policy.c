#include "run/auto_policy.h"

#include <math.h>

#include "backend/route.h"

/* The GPU's fixed costs, in seconds: CUDA's own, setting up for the first batch, and any batch. */
static const double GPU_START = 0.17, GPU_EXIT = 0.08, GPU_WARMING = 0.03, GPU_BATCH = 0.002;
/* A start that takes longer is waiting for something other than the cores. */
static const double SLOW_START = 0.25;
/* Where the GPU would take over less of the work than this, feeding it costs what it saves. */
static const double LEAST_SPARED_SHARE = 0.4;
/* The share of the threads that may work on files themselves while the GPU is full. */
static const double HELPING_SHARE = 0.5;
/* What a file takes of the GPU's memory, for each byte of its pixels. */
static const double GPU_BYTES_PER_BYTE = 3;
/* Of each thread's work, before its rate says more than the model does. */
static const double MEASURING_SECONDS = 0.02;
/* Until then. Many threads mean slower ones: a server's, or two to a core, sharing its memory. */
static const double CROWDED_CORRECTION = 1.8;

enum {
    CROWDED_THREADS = 8,
    LEAST_SAMPLES = 4,          /* before any guess about files that were not seen */
    TAIL_FILES_PER_THREAD = 24, /* left wholly to the GPU, which is done with them sooner */
    EARLY_START_FILES = 100000, /* fewer are planned too quickly for an overlap to matter */
};

/* The model: nanoseconds on one core, for each file, each of its bytes, or each byte of pixels. */
static const double NS_PER_FILE = 30e3, IO_NS_PER_BYTE = 0.4, STAGING_NS = 0.15;
static const double OPERATION_NS = 0.15;
/* For the codecs that stay on the host. Those on the device know their own. */
static const double DECOMPRESS_NS_PER_BYTE = 3, DECODE_NS = 1.5, ENCODE_NS = 1, ZLIB_ENCODE_NS = 40;

static double samples_of(struct shape shape) {
    return (double)shape.width * (double)shape.height * shape.layout.channels;
}

static double bytes_of(struct shape shape) {
    return samples_of(shape) * sample_bytes(shape.layout.type);
}

static double operation_ns(const struct op *op) {
    return OPERATION_NS * fmax(bytes_of(op->in), bytes_of(op->out)) +
           (op->kind->cost ? op->kind->cost(op) * samples_of(op->out) : 0);
}

/* In seconds. */
struct cost {
    double total;
    double spared;       /* by the GPU, among many files */
    double spared_alone; /* by the GPU, which gains nothing in decoding a lone file */
    double latency;      /* on the GPU */
};

static struct cost model_cost(const struct job *job, double file_size) {
    const struct plan *plan = job->plan;
    const struct route route = route_of(job);
    const double in = bytes_of(plan->in), out = bytes_of(plan->out);
    double steps = 0;
    for (int i = 0; i < plan->count; i++)
        steps += operation_ns(&plan->ops[i]);
    const double host_decode =
        (file_size < in ? DECOMPRESS_NS_PER_BYTE * file_size : 0) + DECODE_NS * in;
    const double host_encode =
        !job->format
            ? 0
            : out * (job->write.compression == FAST_COMPRESSION ? ENCODE_NS : ZLIB_ENCODE_NS);
    const double decode = route.decoder ? route.decode.spared_ns : host_decode;
    const double encode = route.encoder ? route.encode.spared_ns : host_encode;
    const double after_decoding = steps + (route.encoder ? encode : -STAGING_NS * out);
    return (struct cost){
        .total = 1e-9 * (NS_PER_FILE + IO_NS_PER_BYTE * file_size + decode + steps + encode),
        .spared = 1e-9 * (after_decoding + (route.decoder ? decode : -STAGING_NS * in)),
        .spared_alone = 1e-9 * (after_decoding - STAGING_NS * in),
        .latency = GPU_BATCH + 1e-9 * route.decode.latency_ns,
    };
}

/* Time spent waiting for a disk is left out, since no GPU would spare it. */
static double process_seconds(void) {
    return read_clock(CLOCK_PROCESS_CPUTIME_ID);
}

struct auto_policy auto_policy_begin(int threads) {
    return (struct auto_policy){.lock = PTHREAD_MUTEX_INITIALIZER,
                                .threads = threads,
                                .correction = threads >= CROWDED_THREADS ? CROWDED_CORRECTION : 1,
                                .process_seconds_at_start = process_seconds()};
}

static void measure(struct auto_policy *policy) {
    if (policy->files == 0 || policy->files % (2 * (int64_t)policy->threads) != 0)
        return;
    const double seconds = process_seconds() - policy->process_seconds_at_start;
    /* The files in progress are half done, on average. */
    const double share_done = 1 - 0.5 * policy->threads / (double)policy->files;
    if (seconds >= MEASURING_SECONDS * policy->threads)
        policy->correction = seconds / (policy->cpu_seconds * share_done);
}

struct forecast auto_policy_consider(struct auto_policy *policy, const struct job *job,
                                     uint64_t file_size, int64_t files_after, uint64_t gpu_memory) {
    const bool gpu_ready = gpu_memory > 0;
    const struct cost cost = model_cost(job, (double)file_size);
    pthread_mutex_lock(&policy->lock);
    measure(policy);
    const double files = (double)++policy->files;
    policy->cpu_seconds += cost.total;
    policy->spared_seconds += cost.spared;
    const double scale = policy->correction / policy->threads;
    struct forecast forecast = {
        .seconds_left = scale * (cost.total + policy->cpu_seconds / files * (double)files_after),
        .spared_share = policy->spared_seconds / policy->cpu_seconds,
    };
    pthread_mutex_unlock(&policy->lock);

    /* Files as heavy as this one would keep the threads from the GPU long after it was ready. */
    const double side_by_side = fmin(files + (double)files_after, policy->threads);
    const bool too_heavy = scale * cost.spared_alone * side_by_side > GPU_START + GPU_EXIT;
    /* The GPU may take longer over a file than a core does, and wins by having more in hand. */
    const double files_in_hand =
        (double)gpu_memory / (GPU_BYTES_PER_BYTE * bytes_of(job->plan->in));
    const bool suits = files >= LEAST_SAMPLES && files_after > 0 &&
                       forecast.spared_share >= LEAST_SPARED_SHARE &&
                       (!gpu_ready || files_in_hand * cost.total >= policy->threads * cost.latency);
    const double seconds_with_gpu = forecast.seconds_left - (gpu_ready ? 0 : GPU_START);
    const double gain = seconds_with_gpu * forecast.spared_share - GPU_WARMING - cost.latency;
    if (too_heavy || (suits && gpu_ready && gain > 0))
        forecast.advice = ADVICE_USE_GPU;
    else if (suits && gain > GPU_EXIT)
        forecast.advice = ADVICE_START_GPU;
    return forecast;
}

bool count_repays_gpu(int64_t files) {
    return files >= EARLY_START_FILES;
}

bool is_slow_start(double seconds) {
    return seconds >= SLOW_START;
}

bool cpu_should_help(int helping, int threads, int64_t files_after) {
    return helping + 1 <= HELPING_SHARE * threads &&
           files_after > (int64_t)TAIL_FILES_PER_THREAD * threads;
}
