#include "backend/cuda/entry.h"

#include "core/nontemporal.h"

struct entry entry_of(struct job *job, const struct gpu_options *device) {
    struct entry entry = {.job = job, .route = route_of(job)};
    const struct route *route = &entry.route;
    const size_t pixels_size = device_image_size(device, job->plan->in);
    entry.workspace =
        (struct workspace){.device = device,
                           .plan = job->plan,
                           .decoder_scratch = route->decode.scratch_size,
                           .decoded_size = route->decoder ? pixels_size : 0,
                           .encoder_scratch = route->encode.scratch_size,
                           .result = job->destination->on_device ? &job->pixels : NULL};
    entry.input_size = route->decoder ? route->decode.coded_size : pixels_size;
    return entry;
}

static int64_t input_pitch(const struct entry *entry) {
    return device_pitch(entry->workspace.device, entry->job->plan->in);
}

size_t entry_part_size(const struct entry *entry) {
    const int64_t unit = entry->route.decoder ? 1 : input_pitch(entry);
    return (size_t)min64(UPLOAD_SEGMENT_BYTES / unit * unit, (int64_t)entry->input_size);
}

static enum job_state upload_pixels(const struct entry *entry, struct uploader *uploader,
                                    struct queue *queue, struct upload part) {
    struct row_source *rows = &entry->job->rows;
    cuimg_error *error = &entry->job->error;
    const int64_t pitch = input_pitch(entry), step = (int64_t)entry_part_size(entry) / pitch;
    for (int64_t y = 0; y < rows->shape.height; y += step) {
        const struct row_range range = make_rows(y, min64(y + step, rows->shape.height));
        if (y > 0 && !upload_begin(uploader, queue, entry->input + y * pitch,
                                   (size_t)(row_count(range) * pitch), &part, error))
            return JOB_FAILED;
        struct view band = whole_view(rows->shape, part.bytes, pitch);
        band.rows = range;
        const bool ok = rows->read(rows, &band, error);
        upload_end(uploader, &part);
        if (!ok)
            return JOB_FAILED;
    }
    return JOB_QUEUED;
}

static enum job_state stage(const struct entry *entry, uint8_t *coded) {
    const struct route *route = &entry->route;
    return route->decoder->stage(&entry->job->decoder, &route->decode, coded) ? JOB_QUEUED
                                                                              : JOB_DECLINED;
}

static enum job_state upload_coded(const struct entry *entry, struct uploader *uploader,
                                   struct queue *queue, struct upload part) {
    const size_t first_size = entry_part_size(entry), rest = entry->input_size - first_size;
    cuimg_error *error = &entry->job->error;
    /* What is longer than a part is staged outside the ring. */
    uint8_t *coded = rest == 0 ? part.bytes : allocate(entry->input_size, 1, error);
    enum job_state state = coded ? stage(entry, coded) : JOB_FAILED;
    if (state == JOB_QUEUED && rest > 0)
        copy_nontemporal(part.bytes, (struct bytes){coded, first_size});
    upload_end(uploader, &part);
    if (rest == 0)
        return state;
    if (state == JOB_QUEUED && !upload_bytes(uploader, queue, entry->input + first_size,
                                             (struct bytes){coded + first_size, rest}, error))
        state = JOB_FAILED;
    free(coded);
    return state;
}

enum job_state entry_upload(struct entry *entry, struct uploader *uploader, struct queue *queue,
                            struct upload first_part) {
    struct decoder *decoder = &entry->job->decoder;
    struct span span;
    span_begin(&span, entry->job->recipe->timing, "decode");
    const enum job_state state =
        (entry->route.decoder ? upload_coded : upload_pixels)(entry, uploader, queue, first_part);
    span_end(&span);
    rows_close(decoder->rows);
    decoder->rows = NULL;
    return state;
}

bool entry_deliver(const struct entry *entry, struct downloader *downloader, const uint8_t *ahead) {
    struct job *job = entry->job;
    if (job->destination->on_device)
        return true;
    if (entry->encoded.size == 0) {
        struct downloaded_rows result = downloaded_rows(downloader, job->plan->out, entry->result);
        return job_deliver(job, &result.rows);
    }
    const struct device_encoder *encoder = entry->route.encoder;
    const struct encoding encoding = encoding_of(job);
    struct sink *sink = job->destination->sink;
    return encoder->write_head(&encoding, sink, &job->error) &&
           download_to_sink(downloader, entry->encoded, ahead, sink, &job->error) &&
           encoder->write_tail(sink, &job->error);
}
