/* The tensors that the library makes. Their owner is a block. */
#include "api/tensors.h"

#include "api/context.h"

_Static_assert(CUIMG_ELEMENT_U8 - 1 == ELEMENT_U8 && CUIMG_ELEMENT_BF16 - 1 == ELEMENT_BF16,
               "the public elements follow CUIMG_ELEMENT_OWN in the engine's order");

static struct block *block_of(const cuimg_tensor *tensor) {
    return (struct block *)tensor->owner;
}

void export_block(struct block *block, cuimg_tensor *tensor) {
    int64_t stride = 1;
    for (int axis = tensor->rank - 1; axis >= 0; axis--) {
        tensor->strides[axis] = stride;
        stride *= tensor->shape[axis];
    }
    tensor->data = block->data;
    tensor->owner = (struct cuimg_tensor_owner *)block;
}

bool import_stream(const struct store *store, struct CUstream_st *from, struct known_stream *stream,
                   cuimg_error *error) {
    stream->handle = from;
    return gpu_stream_id(store_gpu(store), from, &stream->id, error);
}

cuimg_tensor cuimg_tensor_share(const cuimg_tensor *tensor) {
    if (tensor->owner)
        block_share(block_of(tensor));
    return *tensor;
}

void cuimg_tensor_free(cuimg_tensor *tensor) {
    if (!tensor)
        return;
    block_release(block_of(tensor));
    *tensor = (cuimg_tensor){0};
}

static bool check_owner(const cuimg_tensor *tensor, cuimg_error *error) {
    return tensor->owner || fail(error, CUIMG_ERROR_USAGE, "the library did not make this tensor");
}

bool cuimg_tensor_hand_to(const cuimg_tensor *tensor, struct CUstream_st *stream,
                          cuimg_error *error) {
    error = OR_ZEROS(cuimg_error, error);
    struct block *block = block_of(tensor);
    struct known_stream known;
    return check_owner(tensor, error) &&
           (!tensor->on_gpu || (import_stream(block->store, stream, &known, error) &&
                                block_hand_to(block, &known, error)));
}

bool cuimg_tensor_is_complete(const cuimg_tensor *tensor) {
    return !tensor->owner || block_is_filled(block_of(tensor));
}

bool cuimg_tensor_read(const cuimg_tensor *tensor, void *host, cuimg_error *error) {
    error = OR_ZEROS(cuimg_error, error);
    if (!check_owner(tensor, error))
        return false;
    const size_t size = (size_t)(tensor->shape[0] * tensor->strides[0] *
                                 element_bytes((enum element)(tensor->element - 1)));
    if (tensor->on_gpu)
        return block_download(block_of(tensor), host, size, error);
    memcpy(host, tensor->data, size);
    return true;
}
