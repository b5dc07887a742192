/* The loader, which turns files into batches for a model, on the host or on a GPU, and prepares the
 * next ones while the model runs. Part of cuimg.h.
 *
 *     cuimg_loader_begin(loader, epoch);
 *     cuimg_minibatch batch;
 *     while (cuimg_loader_next(loader, -1, &batch, &error) == CUIMG_LOADED_BATCH) {
 *         if (cuimg_tensor_hand_to(&batch.images, stream, &error))
 *             train(batch.images.data, batch.indices, stream);
 *         cuimg_tensor_free(&batch.images);
 *     }
 *
 * The batches are the same bytes whatever the device, the threads and the memory. One thread at a
 * time may call a loader. */
#ifndef CUIMG_LOADER_H
#define CUIMG_LOADER_H

#include "listing.h"
#include "runner.h"
#include "tensors.h"

CUIMG_BEGIN

typedef struct cuimg_loader cuimg_loader;

typedef struct cuimg_loader_options {
    /* CUIMG_DEVICE_CUDA puts the batches on the GPU. Otherwise they are on the host, and CUDA is
     * never started. */
    cuimg_device device;
    int gpu_index;
    /* The most to take, but for batches that you keep beyond the last two; by default, what a few
     * batches need. */
    uint64_t gpu_memory;
    uint64_t max_pixels;     /* of any image that is read or made; 2^32 by default */
    cuimg_load_options load; /* warnings come as remarks, and not through this */

    int64_t batch_size; /* 0 puts the whole epoch into one batch */
    /* Of the epoch's order, this loader takes every `shard_count`th item from `shard` on. Shards
     * have equal lengths: they are made up with repeats, also for items that are skipped. */
    int64_t shard, shard_count;
    /* With the epoch, it decides the order; with an item's index too, the steps' random choices. */
    uint64_t seed;
    bool shuffle;
    bool drop_last; /* leaves out a last batch that is short */
    /* An item that cannot be read, or that the steps refuse, becomes a remark, and the batch is
     * filled from the next. Want of memory, a failing GPU and unequal shapes are still errors. */
    bool skip_errors;
    bool single_epoch; /* the following epoch is not prepared ahead */

    bool channels_first; /* N x C x H x W, in place of N x H x W x C */
    /* A float holds (x / white - mean) / std, computed in float32 in that order and then rounded to
     * the nearest, ties to even. An integer type has to be that of the steps' results. */
    cuimg_element element;
    /* Only with a float: 0 values (which stand for 0 and 1), 1 for all channels, or 1 for each. */
    int mean_count, std_count;
    float mean[CUIMG_MAX_CHANNELS], std[CUIMG_MAX_CHANNELS];

    int threads; /* by default as many as the process may use */

    const char *const *exclude; /* as a batch's; these must outlive the loader */
    int exclude_count;
    bool (*interrupted)(void *user); /* optional: as a context's, while the items are listed */
    void *user;
} cuimg_loader_options;

/* Has no items yet. The filter must outlive it. Waits for the GPU, if it is to use one. */
CUIMG_CHECKED cuimg_loader *cuimg_loader_create(const cuimg_filter *filter,
                                                const cuimg_loader_options *options,
                                                cuimg_error *error);
/* Waits only for the files in progress. The batches that you have stay valid. */
CUIMG_API void cuimg_loader_free(cuimg_loader *loader);

typedef struct cuimg_loader_input {
    const char *path; /* of a file, a directory, or a tar or zip archive; or NULL, and then */
    const void *data; /* a file in memory, which must last until the items are replaced or freed */
    size_t size;
} cuimg_loader_input;

/* Replaces the items, abandoning any epoch, and copies the paths. Items are numbered from 0 in the
 * order given, with the images of a directory or an archive in its place. A loader that is kept for
 * one set of items after another starts its threads and takes its memory only once. */
CUIMG_CHECKED bool cuimg_loader_set_items(cuimg_loader *loader, const cuimg_loader_input *inputs,
                                          int64_t count, cuimg_error *error);

CUIMG_API int64_t cuimg_loader_item_count(const cuimg_loader *loader);
/* Writes an item's path and returns it, or returns NULL for a file in memory. */
CUIMG_API const char *cuimg_loader_item_path(const cuimg_loader *loader, int64_t index,
                                             char path[CUIMG_PATH_SIZE]);
/* In an epoch. Without shards, skipped items can make it fewer. */
CUIMG_API int64_t cuimg_loader_batch_count(const cuimg_loader *loader);

/* Goes to the start of an epoch, abandoning what is left of another, and returns at once. */
CUIMG_API void cuimg_loader_begin(cuimg_loader *loader, uint64_t epoch);

typedef struct cuimg_minibatch {
    cuimg_tensor images; /* of rank 4, and complete; yours to free */
    /* These two last until the next batch is asked for. */
    const int64_t *indices;           /* of the item behind each image */
    const double (*transforms)[2][3]; /* as in cuimg_result, or NaN where there is none */
} cuimg_minibatch;

typedef enum cuimg_loaded {
    CUIMG_LOADED_BATCH,
    CUIMG_LOADED_NOT_YET, /* the time ran out */
    CUIMG_LOADED_END,     /* of the epoch, or none has begun */
    /* This ends the epoch. Where an item is to blame, the message starts with its path, or with
     * "item N" for a file in memory. The images of one batch must have one shape. */
    CUIMG_LOADED_ERROR
} cuimg_loaded;

/* Waits up to `seconds` for the next batch, or for ever if that is negative. */
CUIMG_CHECKED cuimg_loaded cuimg_loader_next(cuimg_loader *loader, double seconds,
                                             cuimg_minibatch *batch, cuimg_error *error);

typedef struct cuimg_loader_remark {
    int64_t index;     /* of the item */
    const char *kind;  /* of a warning; NULL where the item was skipped */
    cuimg_error error; /* names the item as above; a warning's status is CUIMG_OK */
} cuimg_loader_remark;

/* Takes the next remark on the items that the last cuimg_loader_next() went through, if there is
 * one. The end of an epoch can have some too. */
CUIMG_CHECKED bool cuimg_loader_take_remark(cuimg_loader *loader, cuimg_loader_remark *remark);

CUIMG_END

#endif
