#include "backend/job.h"

#include <inttypes.h>

#include "backend/cpu/rows.h"
#include "backend/cuda/gpu.h"
#include "backend/parts.h"
#include "backend/small_pages.h"
#include "formats/admission.h"
#include "formats/metadata/colour.h"
#include "ops/headroom.h"
#include "plan/bands.h"
#include "plan/tiles.h"

/* A large TIFF is still being read while its result is written, so either may fail at any time. */
static bool read_input(struct row_source *rows, const struct view *band, cuimg_error *error) {
    struct job *job = CONTAINER_OF(rows, struct job, rows);
    job->input_failed = !job->decoder.rows->read(job->decoder.rows, band, error);
    return !job->input_failed;
}

bool job_failed_in_writing(const struct job *job) {
    return job->error.status == CUIMG_ERROR_IO && !job->input_failed;
}

static bool open_decoder(struct job *job, uint64_t page) {
    const struct format *format = job->format;
    const bool only_moves = chain_only_moves_pixels(job->recipe->chain);
    struct read_options options = job->recipe->read;
    options.keep_indices = only_moves && format && format->keeps_palette;
    options.keep_non_finite = only_moves && (format || options.keep_non_finite);
    options.warnings = &job->warnings;
    options.page = page;
    options.pages |= format && format->holds_pages && !options.first_frame;
    options.claim = job->claim;
    options.claim_context = job->claim_context;
    struct span span;
    span_begin(&span, job->recipe->timing, "decode");
    const bool ok = decoder_open(&job->decoder, job->input, &options, job->pool, &job->error);
    span_end(&span);
    job->input_failed = !ok;
    return ok;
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
    job->request = (struct plan_request){
        .in = decoder->rows->shape,
        .max_pixels = recipe->read.max_pixels,
        .orientation = decoder->metadata.orientation,
        .no_orient = recipe->no_orient,
        .widen = job->format && !job->format->keeps_white,
        .labels = recipe->read.labels,
        .draw = item_draw(recipe->seed, job->key),
    };
    if (!request_profile(&job->request, recipe->chain, &decoder->metadata, &job->profile,
                         &job->error) ||
        !job_plan_for(job, backend) || !guard_headroom(job->plan, &job->decoder.rows, &job->error))
        return false;
    job->rows =
        (struct row_source){decoder->rows->shape, read_input, NULL, decoder->rows->resident};
    const struct plan *plan = job->plan;
    if (plan->made_srgb)
        colour_made_srgb(&job->decoder.metadata);
    job->write = recipe->write;
    job->write.keep_non_finite = chain_only_moves_pixels(recipe->chain);
    job->write.labels = recipe->read.labels;
    job->write.bilevel = plan->bilevel || (decoder->bilevel && plan->keeps_bilevel);
    job->edit = edit_after((struct edit)NO_EDIT, plan);
    job->edit.oriented = !recipe->no_orient;
    return true;
}

bool job_splits_pages(const struct job *job) {
    return job->recipe->read.pages && !job->recipe->one_page && job->decoder.format->has_pages;
}

bool job_has_parts(const struct job *job) {
    return job_splits_pages(job) || chain_tiling(job->recipe->chain);
}

bool job_has_more_pages(const struct job *job) {
    return job->decoder.next_page != 0 && !job->recipe->one_page &&
           (job->recipe->read.pages || !job->recipe->read.first_frame);
}

static bool check_destination(struct job *job) {
    const struct shape shape = job->plan->out;
    struct destination *destination = job->destination;
    const bool one_file_holds_pages =
        job->format && job->format->holds_pages && !job_has_parts(job);
    if (!one_file_holds_pages && !check_pages(&job->decoder, &job->recipe->read, &job->error))
        return false;
    if (job_has_parts(job) && !destination->open_part)
        return check_one_result(job->recipe->chain, &job->error) &&
               fail(&job->error, CUIMG_ERROR_USAGE,
                    "a file for each page needs a directory to go in");
    if (!job->format)
        return destination->place(destination, shape, &job->pixels, &job->error);
    if (job_has_parts(job))
        return job->format->check(part_shape(job), &job->write, &job->error);
    job->write.pages = &job->written_pages;
    job->write.more_pages = job_has_more_pages(job);
    return job->format->check(shape, &job->write, &job->error) &&
           metadata_follow(&job->decoder.metadata, &job->edit, job->format, &job->write,
                           &job->warnings, &job->error);
}

static void close_page(struct job *job) {
    decoder_close(&job->decoder);
    buffer_free(&job->profile);
    put_plan_back(job);
}

static bool open_page(struct job *job, uint64_t page, enum backend backend) {
    if (open_decoder(job, page) && plan_result(job, backend) && check_destination(job))
        return true;
    job_close(job);
    return false;
}

bool job_open(struct job *job, struct input *input, enum backend backend) {
    const struct destination *destination = job->destination;
    job->format = !destination->sink    ? NULL
                  : destination->format ? destination->format
                                        : default_output_format(input);
    job->input = input;
    job->page = 0;
    job->written_pages = (struct written_pages){0};
    job->warnings.count = 0;
    return open_page(job, job->recipe->read.page, backend);
}

bool job_open_beside(struct job *job, struct job *first, uint64_t page, int64_t number) {
    *job = (struct job){.recipe = first->recipe,
                        .destination = first->destination,
                        .key = first->key,
                        .input = first->input,
                        .page = number,
                        .format = first->format};
    if (!open_page(job, page, BACKEND_CPU))
        return false;
    job->write.pages = job->write.pages ? &first->written_pages : NULL;
    return true;
}

/* Calls `work` with each page open in turn, and leaves the last so. */
static bool for_each_page(struct job *job, bool (*work)(struct job *job, void *context),
                          void *context) {
    for (bool ok = work(job, context);; ok = work(job, context)) {
        if (ok && !job_has_more_pages(job))
            return true;
        const uint64_t next = job->decoder.next_page;
        const enum backend backend = job->plan->backend;
        if (ok) {
            close_page(job);
            job->page++;
        }
        if (!ok || !open_page(job, next, backend))
            break;
    }
    if (job->page > 0)
        error_prefix(&job->error, "page %" PRId64, job->page + 1);
    return false;
}

struct listing_of_parts {
    part_visitor *visit;
    void *context;
};

static bool list_page(struct job *job, void *context) {
    const struct listing_of_parts *listing = context;
    return list_page_parts(job, listing->visit, listing->context, &job->error);
}

bool job_list_parts(struct job *job, part_visitor *visit, void *context) {
    return for_each_page(job, list_page, &(struct listing_of_parts){visit, context});
}

void job_close(struct job *job) {
    close_page(job);
    buffer_free(&job->written_pages.directories);
}

uint64_t job_decoding_bytes(const struct job *job) {
    return job->decoder.file.size + job->decoder.held_bytes;
}

uint64_t job_band_bytes(const struct job *job, const struct pool *pool) {
    return bands_memory(job->plan, &(struct band_sizes){band_bytes(pool), 1, pool_threads(pool)});
}

uint64_t job_encoding_bytes(const struct job *job) {
    if (parts_held_bytes(job) > 0)
        return parts_held_bytes(job);
    const struct format *format = job->format;
    return format && format->encoding_bytes ? format->encoding_bytes(job->plan->out, &job->write)
                                            : 0;
}

struct row_source *planned_rows(const struct plan *plan, struct row_source *input, struct gpu *gpu,
                                struct pool *pool, struct timing *timing, cuimg_error *error) {
    return plan->backend == BACKEND_GPU ? gpu_rows(gpu, plan, input, timing, error)
                                        : cpu_rows(plan, input, pool, timing, error);
}

bool job_run_page(struct job *job, struct gpu *gpu) {
    struct row_source *result =
        planned_rows(job->plan, &job->rows, gpu, job->pool, job->recipe->timing, &job->error);
    const bool ok = result && job_deliver(job, result);
    rows_close(result);
    return ok;
}

static bool run_from_page(struct job *job, void *gpu) {
    if (job->plan->backend == BACKEND_GPU)
        return job_run_page(job, gpu);
    /* Pages may differ in size, so each asks for its own. */
    if (job->claim)
        job->claim(job->claim_context, job_decoding_bytes(job) + job_band_bytes(job, job->pool) +
                                           job_encoding_bytes(job));
    return job_run_page(job, NULL) && run_small_pages(job);
}

bool job_run(struct job *job, struct gpu *gpu) {
    return for_each_page(job, run_from_page, gpu);
}

bool job_deliver(struct job *job, struct row_source *result) {
    if (!job->format)
        return result->read(result, &job->pixels, &job->error);
    struct span span;
    span_begin(&span, job->recipe->timing, "encode");
    const bool ok = job_has_parts(job)
                        ? write_page_parts(job, result)
                        : job->format->write(result, &job->decoder.metadata, &job->write,
                                             job->destination->sink, job->pool, &job->error);
    span_end(&span);
    return ok;
}
