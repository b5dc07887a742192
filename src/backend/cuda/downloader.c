#include "backend/cuda/downloader.h"

void downloader_destroy(struct downloader *downloader) {
    queue_destroy(&downloader->queue);
    pinned_free(downloader->pinned);
}

void downloader_forget(struct downloader *downloader) {
    downloader->held = (struct bytes){0};
}

static bool prepare(struct downloader *downloader, cuimg_error *error) {
    if (!downloader->queue.stream && !queue_create(&downloader->queue, NULL, error))
        return false;
    if (!downloader->pinned)
        downloader->pinned = pinned_allocate(DOWNLOAD_BYTES, error);
    return downloader->pinned != NULL;
}

/* Copies rows into the pinned memory, at the same pitch. */
static bool fetch(struct downloader *downloader, const struct view *rows, int64_t row_size,
                  cuimg_error *error) {
    downloader_forget(downloader);
    struct span span;
    span_begin(&span, downloader->timing, "download");
    bool ok = prepare(downloader, error);
    struct view pinned = *rows;
    pinned.data = downloader->pinned;
    ok = ok &&
         queue_copy_rows(&downloader->queue, &pinned, rows, row_size, cudaMemcpyDeviceToHost,
                         error) &&
         queue_wait(&downloader->queue, error);
    span_end(&span);
    return ok;
}

static bool hold(struct downloader *downloader, struct bytes bytes, cuimg_error *error) {
    const int64_t size = (int64_t)bytes.size;
    if (!fetch(downloader, &(struct view){(uint8_t *)bytes.data, size, size, 1, {0, 1}}, size,
               error))
        return false;
    downloader->held = bytes;
    return true;
}

bool download_to_sink(struct downloader *downloader, struct bytes bytes, const uint8_t *ahead,
                      struct sink *sink, cuimg_error *error) {
    const struct bytes *held = &downloader->held;
    for (const uint8_t *next = bytes.data, *end = next + bytes.size; next < end;) {
        const bool is_held = held->data && next >= held->data && next < held->data + held->size;
        if (!is_held &&
            !hold(downloader, (struct bytes){next, (size_t)min64(ahead - next, DOWNLOAD_BYTES)},
                  error))
            return false;
        const size_t size = (size_t)min64(end - next, held->data + held->size - next);
        if (!sink_write(sink, downloader->pinned + (next - held->data), size, error))
            return false;
        next += size;
    }
    return true;
}

static bool read_rows(struct row_source *source, const struct view *band, cuimg_error *error) {
    const struct downloaded_rows *rows = (struct downloaded_rows *)source;
    struct downloader *downloader = rows->downloader;
    const int64_t row_size = row_bytes(source->shape), step = DOWNLOAD_BYTES / rows->pixels.pitch;
    if (step == 0)
        return prepare(downloader, error) &&
               queue_copy_rows(&downloader->queue, band, &rows->pixels, row_size,
                               cudaMemcpyDeviceToHost, error) &&
               queue_wait(&downloader->queue, error);
    for (int64_t y = band->rows.first; y < band->rows.end; y += step) {
        const struct view to = view_band(band, make_rows(y, min64(y + step, band->rows.end)));
        struct view from = view_band(&rows->pixels, to.rows);
        if (!fetch(downloader, &from, row_size, error))
            return false;
        from.data = downloader->pinned;
        copy_rows(&to, &from, row_size);
    }
    return true;
}

struct downloaded_rows downloaded_rows(struct downloader *downloader, struct shape shape,
                                       struct view pixels) {
    return (struct downloaded_rows){{.shape = shape, .read = read_rows}, downloader, pixels};
}
