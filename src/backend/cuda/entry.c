#include "backend/cuda/entry.h"

#include <string.h>

#include "formats/png/container.h"
#include "formats/png/png.h"
#include "kernels/png/decode.h"
#include "kernels/png/encode.h"

bool entry_open(struct entry *entry, const struct converter *converter, struct job *job) {
    *entry = (struct entry){.job = job};
    const struct conversion *conversion = &entry->conversion;
    if (!conversion_open(&entry->conversion, converter, job))
        return false;
    const size_t stream_size = png_plain_stream_size(&conversion->decoder);
    if (!job->decode_on_host && png_decode_takes(conversion->plan->in, stream_size))
        entry->stream_size = stream_size;
    entry->device_encodes = conversion->format == &png_format && !conversion->write.bilevel &&
                            conversion->write.compression == FAST_COMPRESSION;
    return true;
}

int entry_buffer_count(const struct entry *entry) {
    return FIRST_OUTPUT_BUFFER + entry->conversion.plan->count + 1;
}

size_t entry_buffer_size(const struct entry *entry, const struct gpu_options *device, int buffer) {
    const struct plan *plan = entry->conversion.plan;
    const int op = buffer - FIRST_OUTPUT_BUFFER;
    if (op == plan->count)
        return entry->device_encodes ? png_encode_scratch_size(plan->out) : 0;
    if (op >= 0)
        return device_image_size(device, plan->ops[op].out);
    if (!entry->stream_size)
        return 0;
    return buffer == FILTERED_BUFFER ? (size_t)png_decode_scratch_size(plan->in)
                                     : device_image_size(device, plan->in);
}

size_t entry_region_size(const struct entry *entry, const struct gpu_options *device, int parity) {
    int64_t size = 0;
    for (int buffer = parity; buffer < entry_buffer_count(entry); buffer += 2)
        size = max64(size, (int64_t)entry_buffer_size(entry, device, buffer));
    return (size_t)size;
}

size_t entry_input_size(const struct entry *entry, const struct gpu_options *device) {
    return entry->stream_size ? entry->stream_size
                              : device_image_size(device, entry->conversion.plan->in);
}

size_t entry_part_size(const struct entry *entry, const struct gpu_options *device) {
    const int64_t unit = entry->stream_size ? 1 : device_pitch(device, entry->conversion.plan->in);
    return (size_t)min64(UPLOAD_SEGMENT_BYTES / unit * unit,
                         (int64_t)entry_input_size(entry, device));
}

/* Puts `size` bytes of the input, from `offset` on, into the ring. */
static bool fill_part(struct entry *entry, const struct gpu_options *device, uint8_t *part,
                      size_t offset, size_t size, struct buffer *long_stream) {
    const struct decoder *decoder = &entry->conversion.decoder;
    cuimg_error *error = &entry->job->error;
    if (!entry->stream_size) {
        const int64_t pitch = device_pitch(device, decoder->rows->shape);
        struct view band = whole_view(decoder->rows->shape, part, pitch);
        band.rows = make_rows((int64_t)offset / pitch, (int64_t)(offset + size) / pitch);
        return decoder->rows->read(decoder->rows, &band, error);
    }
    if (size == entry->stream_size)
        return png_copy_plain_stream(decoder, part, error);
    if (offset == 0 && (!buffer_reserve(long_stream, entry->stream_size, error) ||
                        !png_copy_plain_stream(decoder, long_stream->data, error)))
        return false;
    memcpy(part, long_stream->data + offset, size);
    return true;
}

bool entry_upload(struct entry *entry, const struct converter *converter,
                  const struct gpu_options *device, struct uploader *uploader, struct queue *queue,
                  struct upload first_part) {
    const size_t total = entry_input_size(entry, device), step = entry_part_size(entry, device);
    struct upload part = first_part;
    struct buffer long_stream = {0};
    struct span span;
    span_begin(&span, converter->timing, "decode");
    bool ok = true;
    for (size_t offset = 0; ok && offset < total; offset += step) {
        const size_t size = (size_t)min64((int64_t)step, (int64_t)(total - offset));
        ok = offset == 0 ||
             upload_begin(uploader, queue, entry->input + offset, size, &part, &entry->job->error);
        if (ok) {
            ok = fill_part(entry, device, part.bytes, offset, size, &long_stream);
            upload_end(uploader, &part);
        }
    }
    span_end(&span);
    buffer_free(&long_stream);
    rows_close(entry->conversion.decoder.rows);
    entry->conversion.decoder.rows = NULL;
    return ok;
}

bool entry_write(const struct entry *entry, const struct converter *converter,
                 struct downloader *downloader, const uint8_t *ahead) {
    const struct conversion *conversion = &entry->conversion;
    struct job *job = entry->job;
    if (!entry->device_encodes) {
        struct downloaded_rows result =
            downloaded_rows(downloader, conversion->plan->out, entry->result);
        return conversion_write(conversion, converter, &result.rows, job);
    }
    return write_png_head(job->sink, conversion->plan->out, &conversion->decoder.metadata,
                          &conversion->write, &job->error) &&
           download_to_sink(downloader, entry->encoded, ahead, job->sink, &job->error) &&
           write_png_tail(job->sink, &job->error);
}
