#include "run/loader/packer.h"

#include <math.h>

#include "backend/cpu/tensor.h"
#include "core/image.h"

enum {
    SPARE_TENSORS = 2,
    /* Packing is a small part of an item's work. */
    THREADS_A_PACKING_THREAD = 4,
};

bool packer_open(struct packer *packer, const cuimg_loader_options *options, int threads,
                 cuimg_error *error) {
    /* Where batches differ in size, the largest few tensors come to serve all. */
    const struct store_options store = {.on_gpu = options->device == CUIMG_DEVICE_CUDA,
                                        .gpu_index = options->gpu_index,
                                        .spare_blocks = SPARE_TENSORS,
                                        .fences_on_request = true,
                                        .any_size = true};
    *packer = (struct packer){.options = options, .tensors = store_create(&store, error)};
    if (!packer->tensors)
        return false;
    const struct gpu *gpu = store_gpu(packer->tensors);
    if (!gpu) {
        packer->pool = pool_create((int)ceil_div(threads, THREADS_A_PACKING_THREAD), error);
        return packer->pool;
    }
    packer->stream.handle = gpu_stream_create(gpu, error);
    return packer->stream.handle &&
           gpu_stream_id(gpu, packer->stream.handle, &packer->stream.id, error);
}

void packer_close(struct packer *packer) {
    if (packer->stream.handle)
        gpu_stream_destroy(store_gpu(packer->tensors), packer->stream.handle);
    pool_destroy(packer->pool);
    store_close(packer->tensors);
}

static enum element element_for(const cuimg_loader_options *options, struct layout layout) {
    return options->element == CUIMG_ELEMENT_OWN ? (enum element)layout.type
                                                 : (enum element)(options->element - 1);
}

uint64_t packed_size(const cuimg_loader_options *options, struct shape shape) {
    return (uint64_t)(shape.width * shape.height * shape.layout.channels *
                      element_bytes(element_for(options, shape.layout)));
}

static bool normalises(const cuimg_loader_options *options) {
    return options->element >= CUIMG_ELEMENT_F32;
}

static struct conversion conversion_for(const cuimg_loader_options *options, struct layout layout) {
    struct conversion conversion = {.element = element_for(options, layout),
                                    .normalises = normalises(options)};
    for (int c = 0; c < layout.channels; c++) {
        conversion.mean[c] = options->mean_count ? options->mean[c % options->mean_count] : 0;
        conversion.std[c] = options->std_count ? options->std[c % options->std_count] : 1;
    }
    return conversion;
}

/* Refuses an image that the options do not suit. */
static bool check_layout(const cuimg_loader_options *options, struct layout layout,
                         cuimg_error *error) {
    const int values = (int)max64(options->mean_count, options->std_count);
    if (values > 1 && values != layout.channels)
        return fail(error, CUIMG_ERROR_USAGE,
                    "the result is %s, but the mean and std are for %d channels%s",
                    channels_name(layout.channels), values,
                    values == 3 ? "; add the step rgb" : "");
    const enum element element = element_for(options, layout);
    if (!normalises(options) && element != (enum element)layout.type)
        return fail(error, CUIMG_ERROR_USAGE,
                    "the result is %s, but the batch is to be %s; add the step depth=%d",
                    sample_type_name(layout.type), sample_type_name((enum sample_type)element),
                    8 * element_bytes(element));
    return true;
}

/* NULL where the two can share a batch. */
static const char *step_to_add(const cuimg_loader_options *options, struct shape a,
                               struct shape b) {
    if (a.width != b.width || a.height != b.height)
        return "steps that give one size, such as resize=256:fit=short,crop=224";
    if (a.layout.channels != b.layout.channels)
        return "the step rgb or gray";
    return normalises(options) || same_layout(a.layout, b.layout) ? NULL
                                                                  : "the step depth=8 or depth=16";
}

static bool check_ticket(const cuimg_loader_options *options, const struct items *items,
                         const struct ticket *ticket, const struct ticket *first,
                         cuimg_error *error) {
    char name[CUIMG_PATH_SIZE];
    const char *step = step_to_add(options, ticket->shape, first->shape);
    if (step)
        error_set(error, CUIMG_ERROR_USAGE,
                  "the result is %s, but that of %.250s in the same batch is %s; add %s",
                  describe_shape(export_shape(ticket->shape)).whole,
                  items_name(items, first->index, name),
                  describe_shape(export_shape(first->shape)).whole, step);
    else if (check_layout(options, ticket->shape.layout, error))
        return true;
    error_prefix(error, "%s", items_name(items, ticket->index, name));
    return false;
}

static struct block *make_tensor(const struct packer *packer, struct packing *packing, size_t size,
                                 cuimg_error *error) {
    const struct gpu *gpu = store_gpu(packer->tensors);
    struct block *tensor = block_take(packer->tensors, size, gpu ? &packer->stream : NULL, error);
    if (!tensor)
        return NULL;
    packing->tensor = tensor->data;
    if (!gpu) {
        cpu_pack(packing, packer->pool);
        return tensor;
    }
    block_hand_to_all(tensor);
    /* It waits after a failure too, since the images' memory is about to be used again. */
    const bool queued = gpu_pack(gpu, packer->stream.handle, packing, error);
    if (gpu_stream_finish(gpu, packer->stream.handle, queued ? error : &(cuimg_error){0}) && queued)
        return tensor;
    block_release(tensor);
    return NULL;
}

static void copy_transform(double to[2][3], const struct transform *transform) {
    for (int row = 0; row < 2; row++)
        for (int column = 0; column < 3; column++)
            to[row][column] = transform->is_affine ? transform->m[row][column] : NAN;
}

bool pack_batch(const struct packer *packer, const struct items *items,
                const struct ticket_list *tickets, int64_t batch_size, struct packed_batch *batch,
                cuimg_error *error) {
    const cuimg_loader_options *options = packer->options;
    const struct shape shape = tickets->first->shape;
    struct dense_image *images = allocate((size_t)tickets->count, sizeof *images, error);
    struct packing packing = {.conversion = conversion_for(options, shape.layout),
                              .channels_first = options->channels_first,
                              .pixels = shape.width * shape.height,
                              .count = tickets->count,
                              .images = images};
    *batch =
        (struct packed_batch){NULL,
                              tickets->count,
                              shape,
                              packing.conversion.element,
                              allocate((size_t)tickets->count, sizeof(int64_t), error),
                              allocate((size_t)tickets->count, sizeof *batch->transforms, error)};
    bool ok = images && batch->indices && batch->transforms;
    const struct ticket *ticket = tickets->first;
    for (int64_t i = 0; ok && i < tickets->count; i++, ticket = ticket->next) {
        ok = check_ticket(options, items, ticket, tickets->first, error);
        images[i] = (struct dense_image){ticket->pixels->data, ticket->shape.layout};
        batch->indices[i] = ticket->index;
        copy_transform(batch->transforms[i], &ticket->item.job.edit.transform);
    }
    if (ok)
        batch->tensor =
            make_tensor(packer, &packing, (size_t)batch_size * packed_size(options, shape), error);
    free(images);
    if (batch->tensor)
        return true;
    packed_batch_free(batch);
    return false;
}

void packed_batch_free(struct packed_batch *batch) {
    block_release(batch->tensor);
    free(batch->indices);
    free(batch->transforms);
    *batch = (struct packed_batch){0};
}
