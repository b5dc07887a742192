/* Blocks of host or device memory that are counted by reference, and used again. Asking the system
 * each time would cost page faults on the host, and on a GPU a wait for the whole device.
 *
 * Kernels may still use a block when it comes back, on streams that may no longer exist. So it goes
 * out again at once only to the one stream that had it, and otherwise behind a fence: an event that
 * follows all of the device's streams. Any thread may call. */
#pragma once

#include <stdatomic.h>
#include <sys/queue.h>

#include "backend/cuda/streams.h"

struct store;

struct store_options {
    bool on_gpu;
    int gpu_index;
    /* Beyond this many bytes in all, it keeps only `spare_blocks` that are not in use. */
    uint64_t capacity;
    int64_t spare_blocks;
    /* Only store_fence() sets fences. For blocks that are taken in the background, where a fence
     * could break the program's capture of a graph. */
    bool fences_on_request;
    bool any_size; /* a block may be far larger than asked for, and not just by an eighth */
};

struct store *store_create(const struct store_options *options, cuimg_error *error);
/* It lasts until its last block has come back. Takes NULL too. */
void store_close(struct store *store);

/* Takes effect as blocks come and go. */
void store_set_capacity(struct store *store, uint64_t capacity);

/* NULL on the host. */
const struct gpu *store_gpu(const struct store *store);

/* Sets a fence for the blocks that have come back and need one. */
bool store_fence(struct store *store, cuimg_error *error);

/* A stream that has been looked at. */
struct known_stream {
    void *handle;
    uint64_t id;
};

enum block_users { USED_BY_HOST, USED_BY_ONE_STREAM, USED_BY_ANY_STREAM };

struct block {
    uint8_t *data; /* on a GPU, with DEVICE_ALIGNMENT */
    size_t size;

    /* The store's. */
    struct store *store;
    atomic_int references;
    _Atomic enum block_users users;
    uint64_t stream_id; /* of that one */
    void *event;
    bool
        marked; /* the event follows the work that fills it or, once it is back, all that used it */
    TAILQ_ENTRY(block) idle;
};

/* At least `size` bytes for work on `stream`. That is NULL on the host, and in a store whose blocks
 * no kernel uses any more when they come back. A NULL store is the host's heap. */
struct block *block_take(struct store *store, size_t size, const struct known_stream *stream,
                         cuimg_error *error);
struct block *block_share(struct block *block);
/* Takes NULL too. */
void block_release(struct block *block);

/* The functions below are for a GPU. */

/* Says that the work queued so far on the stream that it was taken for is what fills it. */
bool block_mark_filled(struct block *block, const struct known_stream *stream, cuimg_error *error);
bool block_is_filled(const struct block *block);

/* Lets another stream use it, once it is filled. */
bool block_hand_to(struct block *block, const struct known_stream *stream, cuimg_error *error);
/* Lets all do so, without saying. It must be filled. */
void block_hand_to_all(struct block *block);

/* Its first `size` bytes, once it is filled. */
bool block_download(const struct block *block, void *to, size_t size, cuimg_error *error);
