/* Pinned memory that a file is read into, so that the device can fetch a PNG's stream from where it
 * lies. Copying a photograph's into the uploader's ring costs a core half as much as reading it. */
#pragma once

#include <pthread.h>

#include "gpu/queue.h"
#include "pipeline/job.h"

/* Any number of threads may share one. */
struct inboxes {
    pthread_mutex_t lock;
    struct pinned_inbox *spare;
    size_t pinned_bytes;
    struct timing *timing;
};

/* NULL for a size that would gain nothing, and where no more memory can be pinned. */
struct inbox *inbox_take(struct inboxes *inboxes, size_t size);
void inbox_put_back(struct inboxes *inboxes, struct inbox *inbox);

/* After every inbox has been put back. */
void inboxes_destroy(struct inboxes *inboxes);

/* Whether the decoder's stream lies in few enough runs for inbox_send_stream. */
bool stream_suits_inbox(const struct decoder *decoder);

/* For a decoder of the file in the inbox. Checks the stream's CRCs, and returns when it has
 * arrived. */
bool inbox_send_stream(struct inbox *inbox, const struct decoder *decoder, uint8_t *device_address,
                       cuimg_error *error);
