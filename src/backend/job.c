#include "backend/job.h"

#include "backend/cpu/rows.h"
#include "backend/cuda/gpu.h"

static bool open_decoder(struct job *job, struct input *input) {
    const struct destination *destination = job->destination;
    struct read_options options = job->recipe->read;
    options.keep_indices = destination->sink &&
                           (!destination->format || destination->format->keeps_palette) &&
                           chain_only_moves_pixels(job->recipe->chain);
    options.warnings = &job->warnings;
    options.claim = job->claim;
    options.claim_context = job->claim_context;
    job->warnings.count = 0;
    struct span span;
    span_begin(&span, job->recipe->timing, "decode");
    const bool ok = decoder_open(&job->decoder, input, &options, job->pool, &job->error);
    span_end(&span);
    return ok;
}

/* SplitMix64's output function, so that near seeds and keys give unrelated draws. */
static uint64_t scramble(uint64_t bits) {
    bits += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

static void put_plan_back(struct job *job) {
    if (job->plan)
        plan_cache_put_back(job->recipe->plans, job->plan);
    job->plan = NULL;
}

bool job_plan_for(struct job *job, enum backend backend) {
    if (job->plan && job->plan->backend == backend)
        return true;
    put_plan_back(job);
    job->request.backend = backend;
    job->plan = plan_cache_take(job->recipe->plans, &job->request, &job->error);
    return job->plan;
}

static bool plan_result(struct job *job, enum backend backend) {
    const struct recipe *recipe = job->recipe;
    const struct decoder *decoder = &job->decoder;
    const struct format *format = job->destination->format;
    job->format = !job->destination->sink ? NULL : format ? format : decoder->format;
    job->request = (struct plan_request){
        .in = decoder->rows->shape,
        .max_pixels = recipe->read.max_pixels,
        .orientation = recipe->no_orient ? 0 : decoder->metadata.orientation,
        .widen = job->format && !job->format->keeps_white,
        .labels = recipe->read.labels,
        .draw = scramble(scramble(recipe->seed) ^ job->key),
    };
    if (!job_plan_for(job, backend))
        return false;
    const struct plan *plan = job->plan;
    job->write = recipe->write;
    job->write.labels = recipe->read.labels;
    job->write.bilevel =
        plan->bilevel || (decoder->bilevel && chain_only_moves_pixels(recipe->chain));
    job->edit = (struct edit){.oriented = !recipe->no_orient,
                              .transposed = plan->transposed,
                              .transform = plan->transform,
                              .scale_x = plan->scale_x,
                              .scale_y = plan->scale_y,
                              .width = plan->out.width,
                              .height = plan->out.height,
                              .layout = plan->out.layout};
    return true;
}

static bool check_destination(struct job *job) {
    const struct shape shape = job->plan->out;
    if (!job->format)
        return job->destination->place(job->destination, shape, &job->pixels, &job->error);
    return job->format->check(shape, &job->write, &job->error) &&
           metadata_follow(&job->decoder.metadata, &job->edit, job->format, &job->write,
                           &job->warnings, &job->error);
}

bool job_open(struct job *job, struct input *input, enum backend backend) {
    if (!open_decoder(job, input))
        return false;
    if (plan_result(job, backend) && check_destination(job))
        return true;
    job_close(job);
    return false;
}

void job_close(struct job *job) {
    decoder_close(&job->decoder);
    put_plan_back(job);
}

uint64_t job_encoding_bytes(const struct job *job) {
    const struct shape out = job->plan->out;
    const uint64_t pixels = (uint64_t)(out.width * out.height);
    if (job->format && job->write.progressive)
        return pixels * (uint64_t)out.layout.channels * sizeof(int16_t);
    return job->format && job->format->writes_whole ? pixels * MAX_CHANNELS : 0;
}

struct row_source *planned_rows(const struct plan *plan, struct row_source *input, struct gpu *gpu,
                                struct pool *pool, struct timing *timing, cuimg_error *error) {
    return plan->backend == BACKEND_GPU ? gpu_rows(gpu, plan, input, timing, error)
                                        : cpu_rows(plan, input, pool, timing, error);
}

bool job_run(struct job *job, struct gpu *gpu) {
    struct row_source *result = planned_rows(job->plan, job->decoder.rows, gpu, job->pool,
                                             job->recipe->timing, &job->error);
    const bool ok = result && job_deliver(job, result);
    rows_close(result);
    return ok;
}

bool job_deliver(struct job *job, struct row_source *result) {
    if (!job->format)
        return result->read(result, &job->pixels, &job->error);
    struct span span;
    span_begin(&span, job->recipe->timing, "encode");
    const bool ok = job->format->write(result, &job->decoder.metadata, &job->write,
                                       job->destination->sink, job->pool, &job->error);
    span_end(&span);
    return ok;
}
