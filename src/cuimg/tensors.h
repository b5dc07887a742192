/* Arrays in the memory of the host or of a GPU, described as DLPack describes them. Part of
 * cuimg.h. */
#ifndef CUIMG_TENSORS_H
#define CUIMG_TENSORS_H

#include "errors.h"

CUIMG_BEGIN

typedef enum cuimg_element {
    CUIMG_ELEMENT_OWN, /* only as an option: the steps' own sample type */
    CUIMG_ELEMENT_U8,
    CUIMG_ELEMENT_U16,
    CUIMG_ELEMENT_F32,
    CUIMG_ELEMENT_F16,
    CUIMG_ELEMENT_BF16
} cuimg_element;

enum { CUIMG_MAX_RANK = 4 };

/* To use memory of your own, leave `owner` NULL. The library's tensors are dense, with the last
 * axis the fastest, and may be written to. They outlive whatever made them. */
typedef struct cuimg_tensor {
    void *data; /* the element whose indices are all 0; aligned to its size */
    cuimg_element element;
    int rank;
    int64_t shape[CUIMG_MAX_RANK];
    int64_t strides[CUIMG_MAX_RANK]; /* in elements; may be 0 or negative */
    bool on_gpu;
    int gpu_index;
    struct cuimg_tensor_owner *owner;
} cuimg_tensor;

/* Another reference to the same memory. Each is freed by itself, on any thread. */
CUIMG_API cuimg_tensor cuimg_tensor_share(const cuimg_tensor *tensor);

/* Drops a reference, and sets the tensor to zeros. Kernels that use it may still be queued, on the
 * streams that it was handed to: its memory is used again only after them. */
CUIMG_API void cuimg_tensor_free(cuimg_tensor *tensor);

/* What a cudaStream_t or a CUstream points to. NULL and 1 are the legacy default stream, and 2 is
 * the calling thread's own. */
struct CUstream_st;

/* Call this before a stream uses a tensor that the library made. What is queued there from now on
 * sees it complete. The host does not wait, and the stream may be destroyed at any time after. */
CUIMG_CHECKED bool cuimg_tensor_hand_to(const cuimg_tensor *tensor, struct CUstream_st *stream,
                                        cuimg_error *error);

/* Whether the work that makes it has ended, and with that every use of its input. */
CUIMG_API bool cuimg_tensor_is_complete(const cuimg_tensor *tensor);

/* Waits for a tensor that the library made, and copies it to `host`, which has room for it. */
CUIMG_CHECKED bool cuimg_tensor_read(const cuimg_tensor *tensor, void *host, cuimg_error *error);

CUIMG_END

#endif
