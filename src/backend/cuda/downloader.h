/* Brings finished bytes back through pinned memory, for one thread at a time. */
#pragma once

#include "backend/cuda/queue.h"

enum { DOWNLOAD_BYTES = 2 << 20 };

/* All zero but for the timing is ready for use. */
struct downloader {
    struct timing *timing;
    struct queue queue;
    uint8_t *pinned;
    struct bytes held; /* the device's bytes that `pinned` is a copy of */
};

void downloader_destroy(struct downloader *downloader);

/* For when the device's memory has been used again. */
void downloader_forget(struct downloader *downloader);

/* Passes bytes on the device to the sink. What follows them, up to `ahead`, may come along in the
 * same copy, for the next calls. */
bool download_to_sink(struct downloader *downloader, struct bytes bytes, const uint8_t *ahead,
                      struct sink *sink, cuimg_error *error);

/* The rows of an image on the device. Needs no closing. */
struct downloaded_rows {
    struct row_source rows;
    struct downloader *downloader;
    struct view pixels;
};

struct downloaded_rows downloaded_rows(struct downloader *downloader, struct shape shape,
                                       struct view pixels);
