#include "run/auto_policy.h"

#include <math.h>
#include <string.h>
#include <time.h>

#include "formats/png/png.h"

/* The GPU's fixed costs, in seconds. The CPU works on through the first, but not the others. */
static const double GPU_START = 0.25, GPU_EXIT = 0.08, GPU_LATENCY = 0.1;
/* Where the GPU would take over less of the work than this, feeding it costs what it saves. */
static const double LEAST_SPARED_SHARE = 0.4;
/* The share of the threads that may work on files themselves while the GPU is full. */
static const double HELPING_SHARE = 0.5;
/* With every core busy, CUDA starts later by more than those cores get done meanwhile. */
static const double SHARE_AT_WORK_DURING_START = 0.25;
/* What a file takes of the GPU's memory, for each byte of its pixels. */
static const double GPU_BYTES_PER_BYTE = 3;
static const double MEASURING_SECONDS = 0.03;

enum {
    LEAST_SAMPLES = 4,          /* before any guess about files that were not seen */
    TAIL_FILES_PER_THREAD = 8,  /* left wholly to the GPU, which is done with them sooner */
    EARLY_START_FILES = 100000, /* fewer are planned too quickly for an overlap to matter */
};

/* The model: nanoseconds on one core, for each file, each of its bytes, or each byte of pixels. */
static const double NS_PER_FILE = 30e3, IO_NS_PER_BYTE = 0.4, STAGING_NS = 0.15;
static const double DECOMPRESS_NS_PER_BYTE = 3, PNG_DECODE_NS = 0.6, OTHER_DECODE_NS = 1.5;
static const double PNG_ENCODE_NS = 2, ZLIB_ENCODE_NS = 40, OTHER_ENCODE_NS = 1;
static const double OPERATION_NS = 0.15;

/* Kinds of operation, and else steps, that take `ns` a sample, times the rows that a row depends on
 * to the power `power`. */
static const struct heavy_step {
    const char *name;
    double ns, power;
} HEAVY_STEPS[] = {
    {"sparse product", 2, 0}, {"blur", 0.08, 1},     {"sharpen", 0.08, 1},
    {"resize", 0.08, 1},      {"convolve", 0.04, 2}, {"median", 0.03, 2},
    {"dct", 0.04, 1},         {"idct", 0.04, 1},     {"matmul", 0.04, 1},
};

static double samples_of(struct shape shape) {
    return (double)shape.width * (double)shape.height * shape.layout.channels;
}

static double bytes_of(struct shape shape) {
    return samples_of(shape) * sample_bytes(shape.layout.type);
}

static double operation_ns(const struct op *op) {
    const int64_t middle = op->out.height / 2;
    const double rows = (double)row_count(op_input_rows(op, make_rows(middle, middle + 1)));
    const double moving = OPERATION_NS * fmax(bytes_of(op->in), bytes_of(op->out));
    for (const struct heavy_step *heavy = HEAVY_STEPS; heavy < HEAVY_STEPS + COUNT_OF(HEAVY_STEPS);
         heavy++)
        if (strcmp(op->kind->name, heavy->name) == 0 ||
            (op->step && strcmp(op->step, heavy->name) == 0))
            return moving + heavy->ns * pow(rows, heavy->power) * samples_of(op->out);
    return moving;
}

/* In seconds. */
struct cost {
    double total;
    double spared;       /* by the GPU, among many files */
    double spared_alone; /* by the GPU, which gains nothing in decoding a lone file */
};

static struct cost model_cost(const struct conversion *conversion, double file_size) {
    const struct plan *plan = conversion->plan;
    const double in = bytes_of(plan->in), out = bytes_of(plan->out);
    const bool gpu_decodes = png_plain_stream_size(&conversion->decoder) > 0;
    const bool writes_png = conversion->format == &png_format;
    const bool gpu_encodes = writes_png && conversion->write.compression == FAST_COMPRESSION;

    double steps = 0;
    for (int i = 0; i < plan->count; i++)
        steps += operation_ns(&plan->ops[i]);
    const double decode = (file_size < in ? DECOMPRESS_NS_PER_BYTE * file_size : 0) +
                          (gpu_decodes ? PNG_DECODE_NS : OTHER_DECODE_NS) * in;
    const double encode =
        out * (gpu_encodes ? PNG_ENCODE_NS : (writes_png ? ZLIB_ENCODE_NS : OTHER_ENCODE_NS));
    const double after_decoding = steps + (gpu_encodes ? encode : -STAGING_NS * out);
    return (struct cost){
        .total = 1e-9 * (NS_PER_FILE + IO_NS_PER_BYTE * file_size + decode + steps + encode),
        .spared = 1e-9 * (after_decoding + (gpu_decodes ? decode : -STAGING_NS * in)),
        .spared_alone = 1e-9 * (after_decoding - STAGING_NS * in),
    };
}

/* Time spent waiting for a disk is left out, since no GPU would spare it. */
static double process_seconds(void) {
    struct timespec used;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return (double)used.tv_sec + 1e-9 * (double)used.tv_nsec;
}

struct auto_policy auto_policy_begin(int threads) {
    return (struct auto_policy){.lock = PTHREAD_MUTEX_INITIALIZER,
                                .threads = threads,
                                .correction = 1,
                                .process_seconds_at_start = process_seconds(),
                                .next_measurement = clock_seconds() + MEASURING_SECONDS};
}

static void measure(struct auto_policy *policy) {
    const double now = clock_seconds();
    if (policy->files < 2 * (int64_t)policy->threads || now < policy->next_measurement)
        return;
    policy->next_measurement = now + MEASURING_SECONDS;
    /* The files in progress are half done, on average. */
    const double share_done = 1 - 0.5 * policy->threads / (double)policy->files;
    policy->correction =
        (process_seconds() - policy->process_seconds_at_start) / (policy->cpu_seconds * share_done);
}

struct forecast auto_policy_consider(struct auto_policy *policy,
                                     const struct conversion *conversion, size_t file_size,
                                     int64_t files_after, uint64_t gpu_memory) {
    const bool gpu_ready = gpu_memory > 0;
    const struct cost cost = model_cost(conversion, (double)file_size);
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
    /* The GPU takes as long over a file as a core does, and wins by having more in hand. */
    const double files_in_hand =
        (double)gpu_memory / (GPU_BYTES_PER_BYTE * bytes_of(conversion->plan->in));
    const bool suits = files >= LEAST_SAMPLES && files_after > 0 &&
                       forecast.spared_share >= LEAST_SPARED_SHARE &&
                       (!gpu_ready || files_in_hand >= policy->threads);
    const double seconds_with_gpu = forecast.seconds_left - (gpu_ready ? 0 : GPU_START);
    const double gain = seconds_with_gpu * forecast.spared_share - GPU_LATENCY;
    if (too_heavy || (suits && gpu_ready && gain > 0))
        forecast.advice = ADVICE_USE_GPU;
    else if (suits && gain > GPU_EXIT)
        forecast.advice = ADVICE_START_GPU;
    return forecast;
}

bool count_repays_gpu(int64_t files) {
    return files >= EARLY_START_FILES;
}

bool should_give_way(int64_t thread, int threads, double seconds) {
    /* A start that takes longer is waiting for something other than the cores. */
    return (double)thread >= SHARE_AT_WORK_DURING_START * threads && seconds < GPU_START;
}

bool cpu_should_help(int helping, int threads, int64_t files_after) {
    return helping + 1 <= HELPING_SHARE * threads &&
           files_after > (int64_t)TAIL_FILES_PER_THREAD * threads;
}
