#include "gpu/inbox.h"

#include "formats/png/png.h"

enum {
    /* Smaller files are quicker to gather in the ring than to send one by one. */
    SMALLEST_FILE_BYTES = 1 << 20,
    SMALLEST_INBOX_BYTES = 4 << 20,
    LARGEST_INBOX_BYTES = 32 << 20,
    MOST_PINNED_BYTES = 256 << 20,
    /* Each is a copy of its own. Most writers make one run, and a shorter chunk after it. */
    MOST_RUNS = 4,
};

struct pinned_inbox {
    struct inbox inbox;
    size_t capacity;
    struct queue queue;
    struct pinned_inbox *next_spare;
};

static void destroy_inbox(struct pinned_inbox *inbox) {
    queue_destroy(&inbox->queue);
    pinned_free(inbox->inbox.bytes);
    free(inbox);
}

/* A failure only sends the file the usual way, which reports what matters. */
static struct inbox *create_inbox(size_t capacity, struct timing *timing) {
    cuimg_error error;
    struct pinned_inbox *inbox = allocate_zeroed(1, sizeof *inbox, &error);
    if (!inbox)
        return NULL;
    inbox->capacity = capacity;
    inbox->inbox.bytes = pinned_allocate(capacity, &error);
    if (inbox->inbox.bytes && queue_create(&inbox->queue, timing, &error))
        return &inbox->inbox;
    destroy_inbox(inbox);
    return NULL;
}

struct inbox *inbox_take(struct inboxes *inboxes, size_t size) {
    if (size < SMALLEST_FILE_BYTES || size > LARGEST_INBOX_BYTES)
        return NULL;
    size_t capacity = SMALLEST_INBOX_BYTES;
    while (capacity < size)
        capacity *= 2;

    pthread_mutex_lock(&inboxes->lock);
    struct pinned_inbox **link = &inboxes->spare;
    while (*link && (*link)->capacity < size)
        link = &(*link)->next_spare;
    struct pinned_inbox *spare = *link;
    const bool may_pin = inboxes->pinned_bytes + capacity <= MOST_PINNED_BYTES;
    if (spare)
        *link = spare->next_spare;
    else if (may_pin)
        inboxes->pinned_bytes += capacity;
    pthread_mutex_unlock(&inboxes->lock);

    if (spare)
        return &spare->inbox;
    return may_pin ? create_inbox(capacity, inboxes->timing) : NULL;
}

void inbox_put_back(struct inboxes *inboxes, struct inbox *inbox) {
    struct pinned_inbox *spare = (struct pinned_inbox *)inbox;
    pthread_mutex_lock(&inboxes->lock);
    spare->next_spare = inboxes->spare;
    inboxes->spare = spare;
    pthread_mutex_unlock(&inboxes->lock);
}

void inboxes_destroy(struct inboxes *inboxes) {
    while (inboxes->spare) {
        struct pinned_inbox *inbox = inboxes->spare;
        inboxes->spare = inbox->next_spare;
        destroy_inbox(inbox);
    }
}

bool stream_suits_inbox(const struct decoder *decoder) {
    struct view runs[MOST_RUNS];
    return png_plain_stream_runs(decoder, runs, MOST_RUNS) > 0;
}

bool inbox_send_stream(struct inbox *inbox, const struct decoder *decoder, uint8_t *device_address,
                       cuimg_error *error) {
    struct queue *queue = &((struct pinned_inbox *)inbox)->queue;
    struct view runs[MOST_RUNS];
    const int count = png_plain_stream_runs(decoder, runs, MOST_RUNS);
    bool ok = true;
    for (const struct view *run = runs; ok && run < runs + count; run++) {
        struct view joined = *run;
        joined.data = device_address;
        joined.pitch = run->width;
        ok = run->width == 0 ||
             queue_copy_rows(queue, &joined, run, run->width, cudaMemcpyHostToDevice, error);
        device_address += run->width * run->height;
    }
    ok = ok && png_copy_plain_stream(decoder, NULL, error);
    return queue_wait(queue, ok ? error : &(cuimg_error){0}) && ok;
}
