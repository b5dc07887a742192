#include "backend/conversion.h"

static bool open_decoder(struct conversion *conversion, const struct converter *converter,
                         struct job *job) {
    const struct recipe *recipe = converter->recipe;
    struct read_options options = recipe->read;
    options.keep_indices =
        (!job->format || job->format->keeps_palette) && chain_only_moves_pixels(recipe->chain);
    options.warnings = &job->warnings;
    job->warnings.count = 0;
    struct input input = input_of_memory(job->input);
    struct span span;
    span_begin(&span, converter->timing, "decode");
    const bool ok = decoder_open(&conversion->decoder, &input, &options, job->pool, &job->error);
    span_end(&span);
    return ok;
}

static bool plan_result(struct conversion *conversion, const struct converter *converter,
                        struct job *job) {
    const struct recipe *recipe = converter->recipe;
    struct decoder *decoder = &conversion->decoder;
    conversion->format = job->format ? job->format : decoder->format;
    const struct plan_request request = {
        .in = decoder->rows->shape,
        .backend = converter->backend,
        .max_pixels = recipe->read.max_pixels,
        .orientation = recipe->no_orient ? 0 : decoder->metadata.orientation,
        .widen = !conversion->format->keeps_white,
        .labels = recipe->read.labels,
        .draw = job->draw,
    };
    const struct plan *plan = plan_cache_take(converter->plans, &request, &job->error);
    if (!plan)
        return false;
    conversion->plan = plan;
    conversion->write = recipe->write;
    conversion->write.bilevel =
        plan->bilevel || (decoder->bilevel && chain_only_moves_pixels(recipe->chain));
    const struct edit edit = {.oriented = !recipe->no_orient,
                              .transposed = plan->transposed,
                              .transform = plan->transform,
                              .scale_x = plan->scale_x,
                              .scale_y = plan->scale_y,
                              .width = plan->out.width,
                              .height = plan->out.height,
                              .layout = plan->out.layout};
    return conversion->format->check(plan->out, &conversion->write, &job->error) &&
           metadata_follow(&decoder->metadata, &edit, conversion->format, &conversion->write,
                           &job->warnings, &job->error);
}

bool conversion_open(struct conversion *conversion, const struct converter *converter,
                     struct job *job) {
    *conversion = (struct conversion){0};
    if (!open_decoder(conversion, converter, job))
        return false;
    if (plan_result(conversion, converter, job))
        return true;
    conversion_close(conversion, converter);
    return false;
}

void conversion_close(struct conversion *conversion, const struct converter *converter) {
    decoder_close(&conversion->decoder);
    if (conversion->plan)
        plan_cache_put_back(converter->plans, conversion->plan);
}

bool conversion_write(const struct conversion *conversion, const struct converter *converter,
                      struct row_source *result, struct job *job) {
    struct span span;
    span_begin(&span, converter->timing, "encode");
    const bool ok =
        conversion->format->write(result, &conversion->decoder.metadata, &conversion->write,
                                  job->sink, job->pool, &job->error);
    span_end(&span);
    return ok;
}
