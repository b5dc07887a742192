/* Turns the pixels of a batch's items into one tensor. */
#pragma once

#include "run/loader/epoch.h"
#include "run/loader/items.h"

struct packer {
    const cuimg_loader_options *options;
    struct store *tensors;
    struct pool *pool;          /* on the host */
    struct known_stream stream; /* on a GPU */
};

struct packed_batch {
    struct block *tensor;
    int64_t count;
    struct shape shape; /* of the first image */
    enum element element;
    int64_t *indices;
    double (*transforms)[2][3];
};

/* It must be closed even if this fails. */
bool packer_open(struct packer *packer, const cuimg_loader_options *options, int threads,
                 cuimg_error *error);
void packer_close(struct packer *packer);

/* What an image of this shape takes of a tensor. */
uint64_t packed_size(const cuimg_loader_options *options, struct shape shape);

/* Waits until the tensor is complete. It has room for `batch_size` images, so that a short batch
 * uses the same memory as the others. Only one thread may call. */
bool pack_batch(const struct packer *packer, const struct items *items,
                const struct ticket_list *tickets, int64_t batch_size, struct packed_batch *batch,
                cuimg_error *error);
void packed_batch_free(struct packed_batch *batch);
