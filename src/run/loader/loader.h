/* A runner takes each item to dense pixels of its own, in any order and a few batches ahead
 * (feed.c). A thread packs those of each batch into a tensor, one batch ahead (loader.c). Thus an
 * item needs no place in a tensor before it is known which of the items before it are skipped. */
#pragma once

#include "run/loader/packer.h"
#include "run/runner.h"

/* How gpu_memory is shared out. What remains is for blocks that are larger than was asked. */
#define RUNNER_SHARE (8 / 16.0) /* for decoding, and the steps */
#define BATCH_SHARE (5 / 16.0)  /* for the pixels of the next batch, and the tensors */
#define AHEAD_SHARE (1 / 16.0)  /* for later batches' pixels, and again for spare blocks */
#define SPARE_SHARE (1 / 64.0)  /* for tensors that are not in use */

/* The files that a GPU decodes together. More would take more memory, and overlap less. */
enum { GPU_BATCH_FILES = 128 };

/* What the caller is given next. */
struct delivery {
    cuimg_loaded outcome;
    struct packed_batch batch;
    struct remarks remarks;
    cuimg_error error;
};

void delivery_free(struct delivery *delivery);

struct loader {
    struct source source;
    cuimg_loader_options options;
    struct runner *runner;
    struct store *pixels; /* of the tickets */
    uint64_t ahead_bytes; /* the most of that, but for what the next batch needs */
    struct packer packer;
    pthread_t threads[2];
    int thread_count;

    /* These change only while no ticket runs and no batch is being packed. */
    struct items items;
    struct schedule schedule;

    pthread_mutex_t lock;
    pthread_cond_t batch_due, progress; /* for the packing thread, and for the caller */
    struct epoch epochs[2], *current, *following;
    uint64_t beginnings; /* tells a batch of an abandoned epoch */
    int64_t tickets, running;
    _Atomic uint64_t pixel_bytes; /* may fall without the lock */
    bool out_of_memory;           /* for a ticket */
    bool has_begun, packing;
    atomic_bool closing, has_news; /* for the runner's threads, which read these without it */
    struct delivery ready;         /* unless its outcome is CUIMG_LOADED_NOT_YET */
};

/* Moves a new runner from the CPU to the loader's device. */
void loader_prepare_runner(struct runner *runner, const cuimg_loader_options *options);

/* The options have been checked. The runner must outlive the loader, and do nothing else. */
struct loader *loader_create(struct runner *runner, const cuimg_loader_options *options,
                             cuimg_error *error);
void loader_destroy(struct loader *loader);

/* Takes over the items. */
void loader_set_items(struct loader *loader, struct items items);
void loader_begin(struct loader *loader, uint64_t epoch);

/* Waits up to `seconds`, or for ever if that is negative. */
void loader_next(struct loader *loader, double seconds, struct delivery *delivery);
