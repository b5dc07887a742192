/* A small ring of pinned memory through which any number of threads send bytes to the device.
 * Pinning is slow and each copy has a fixed cost, so segments are pinned only as needed, and
 * neighbours on the device travel in one copy. */
#pragma once

#include "backend/cuda/queue.h"

enum { UPLOAD_SEGMENT_BYTES = 4 << 20 };

struct uploader;

struct uploader *uploader_create(const struct gpu_options *device, cuimg_error *error);
void uploader_destroy(struct uploader *uploader);

/* Optional, before an upload of this size: pins the segment that it would lack. That takes a
 * millisecond or two, for which upload_begin() would hold up every other thread. */
void uploader_prepare(struct uploader *uploader, size_t size);

/* Room in the ring, for the caller to fill. */
struct upload {
    uint8_t *bytes;
    struct segment *segment;
};

/* For at most a segment. Every upload that begins must end; it is sent some time after that. */
bool upload_begin(struct uploader *uploader, struct queue *queue, uint8_t *device_address,
                  size_t size, struct upload *upload, cuimg_error *error);
void upload_end(struct uploader *uploader, const struct upload *upload);

/* Both at once, for any size. */
bool upload_bytes(struct uploader *uploader, struct queue *queue, void *device_address,
                  struct bytes bytes, cuimg_error *error);

/* Once a queue's uploads have all ended, this puts the last of them on it, and the uploader
 * touches it no more. Fails if any upload ever has. */
bool uploader_flush(struct uploader *uploader, const struct queue *queue, cuimg_error *error);
