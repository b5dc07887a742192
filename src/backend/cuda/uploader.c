#include "backend/cuda/uploader.h"

#include <string.h>

/* With this many on their way, a thread waits for the oldest rather than pin another. */
enum { ENOUGH_SENT = 4 };

struct segment {
    uint8_t *pinned;
    cudaEvent_t sent;
    struct queue *queue;
    uint8_t *device_address;
    size_t size;
    int writers;
    struct segment *next_sent;
};

struct uploader {
    pthread_mutex_t lock;
    bool merges; /* a copy may run on from one share of an arena into the next */
    int sent_count;
    struct segment *open; /* to further uploads */
    struct segment *oldest_sent, **after_newest_sent;
    cuimg_error failure;
};

struct uploader *uploader_create(const struct gpu_options *device, cuimg_error *error) {
    struct uploader *uploader = allocate(1, sizeof *uploader, error);
    if (uploader)
        *uploader = (struct uploader){.lock = PTHREAD_MUTEX_INITIALIZER,
                                      .merges = !device->tight_buffers,
                                      .after_newest_sent = &uploader->oldest_sent};
    return uploader;
}

static void destroy_segment(struct segment *segment) {
    if (segment->sent)
        (void)cudaEventDestroy(segment->sent);
    pinned_free(segment->pinned);
    free(segment);
}

static struct segment *take_oldest_sent(struct uploader *uploader) {
    struct segment *segment = uploader->oldest_sent;
    uploader->oldest_sent = segment->next_sent;
    uploader->sent_count--;
    if (!uploader->oldest_sent)
        uploader->after_newest_sent = &uploader->oldest_sent;
    return segment;
}

void uploader_destroy(struct uploader *uploader) {
    while (uploader && uploader->oldest_sent)
        destroy_segment(take_oldest_sent(uploader));
    free(uploader);
}

static struct segment *create_segment(cuimg_error *error) {
    struct segment *segment = allocate_zeroed(1, sizeof *segment, error);
    if (!segment)
        return NULL;
    segment->pinned = pinned_allocate(UPLOAD_SEGMENT_BYTES, error);
    if (segment->pinned && cuda_ok(cudaEventCreateWithFlags(&segment->sent, cudaEventDisableTiming),
                                   "creating an event", error))
        return segment;
    destroy_segment(segment);
    return NULL;
}

static bool can_reuse_oldest(const struct uploader *uploader) {
    return uploader->sent_count >= ENOUGH_SENT ||
           (uploader->oldest_sent &&
            cudaEventQuery(uploader->oldest_sent->sent) != cudaErrorNotReady);
}

static struct segment *take_free_segment(struct uploader *uploader, cuimg_error *error) {
    if (!can_reuse_oldest(uploader))
        return create_segment(error);
    return cuda_ok(cudaEventSynchronize(uploader->oldest_sent->sent), "upload", error)
               ? take_oldest_sent(uploader)
               : NULL;
}

void uploader_prepare(struct uploader *uploader, size_t size) {
    pthread_mutex_lock(&uploader->lock);
    const struct segment *open = uploader->open;
    const bool has_room =
        (open && open->size + size <= UPLOAD_SEGMENT_BYTES) || can_reuse_oldest(uploader);
    pthread_mutex_unlock(&uploader->lock);
    /* If this fails, upload_begin() tries again, and reports. */
    struct segment *segment = has_room ? NULL : create_segment(&(cuimg_error){0});
    if (!segment)
        return;
    /* It goes first, since the others may still be on their way. */
    pthread_mutex_lock(&uploader->lock);
    segment->next_sent = uploader->oldest_sent;
    if (!uploader->oldest_sent)
        uploader->after_newest_sent = &segment->next_sent;
    uploader->oldest_sent = segment;
    uploader->sent_count++;
    pthread_mutex_unlock(&uploader->lock);
}

/* The segment may hold others' bytes too, so a failure is kept for every later flush. */
static void send_if_complete(struct uploader *uploader, struct segment *segment) {
    if (!segment || segment == uploader->open || segment->writers > 0)
        return;
    if (uploader->failure.status == CUIMG_OK &&
        queue_copy(segment->queue, segment->device_address, segment->pinned, segment->size,
                   cudaMemcpyHostToDevice, &uploader->failure))
        cuda_ok(cudaEventRecord(segment->sent, segment->queue->stream), "upload",
                &uploader->failure);
    segment->next_sent = NULL;
    *uploader->after_newest_sent = segment;
    uploader->after_newest_sent = &segment->next_sent;
    uploader->sent_count++;
}

static void close_open_segment(struct uploader *uploader) {
    struct segment *segment = uploader->open;
    uploader->open = NULL;
    send_if_complete(uploader, segment);
}

static bool can_append(const struct uploader *uploader, const struct queue *queue,
                       const uint8_t *device_address, size_t size) {
    const struct segment *open = uploader->open;
    if (!uploader->merges || !open || open->queue != queue)
        return false;
    /* A smaller gap than the alignment is padding, which anything may be copied into. */
    const ptrdiff_t gap = device_address - (open->device_address + open->size);
    return gap >= 0 && gap < DEVICE_ALIGNMENT &&
           (gap == 0 || (uintptr_t)device_address % DEVICE_ALIGNMENT == 0) &&
           open->size + (size_t)gap + size <= UPLOAD_SEGMENT_BYTES;
}

bool upload_begin(struct uploader *uploader, struct queue *queue, uint8_t *device_address,
                  size_t size, struct upload *upload, cuimg_error *error) {
    pthread_mutex_lock(&uploader->lock);
    if (!can_append(uploader, queue, device_address, size)) {
        close_open_segment(uploader);
        uploader->open = take_free_segment(uploader, error);
        if (uploader->open) {
            uploader->open->queue = queue;
            uploader->open->device_address = device_address;
        }
    }
    struct segment *segment = uploader->open;
    if (segment) {
        const size_t offset = (size_t)(device_address - segment->device_address);
        *upload = (struct upload){segment->pinned + offset, segment};
        segment->size = offset + size;
        segment->writers++;
    }
    pthread_mutex_unlock(&uploader->lock);
    return segment != NULL;
}

void upload_end(struct uploader *uploader, const struct upload *upload) {
    pthread_mutex_lock(&uploader->lock);
    upload->segment->writers--;
    send_if_complete(uploader, upload->segment);
    pthread_mutex_unlock(&uploader->lock);
}

bool upload_bytes(struct uploader *uploader, struct queue *queue, void *device_address,
                  struct bytes bytes, cuimg_error *error) {
    for (size_t done = 0; done < bytes.size; done += UPLOAD_SEGMENT_BYTES) {
        const size_t size = (size_t)min64((int64_t)(bytes.size - done), UPLOAD_SEGMENT_BYTES);
        struct upload upload;
        if (!upload_begin(uploader, queue, (uint8_t *)device_address + done, size, &upload, error))
            return false;
        memcpy(upload.bytes, bytes.data + done, size);
        upload_end(uploader, &upload);
    }
    return true;
}

bool uploader_flush(struct uploader *uploader, const struct queue *queue, cuimg_error *error) {
    pthread_mutex_lock(&uploader->lock);
    if (uploader->open && uploader->open->queue == queue)
        close_open_segment(uploader);
    const bool ok = uploader->failure.status == CUIMG_OK;
    if (!ok)
        *error = uploader->failure;
    pthread_mutex_unlock(&uploader->lock);
    return ok;
}
