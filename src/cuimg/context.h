/* Contexts: where the work is done. Part of cuimg.h. */
#ifndef CUIMG_CONTEXT_H
#define CUIMG_CONTEXT_H

#include "errors.h"

CUIMG_BEGIN

/* Of the library in use, as "MAJOR.MINOR.PATCH". */
CUIMG_API const char *cuimg_version(void);

/* The CPUs that the process's affinity and control groups leave it; at least 1. */
CUIMG_API int cuimg_default_threads(void);

/* Everywhere, a NULL context works on the CPU, on the calling thread alone. */
typedef struct cuimg_context cuimg_context;

typedef struct cuimg_context_options {
    int threads;         /* the caller's included; cuimg_default_threads() by default */
    uint64_t max_pixels; /* of any image that is read or made; 2^32 by default */
    bool use_gpu;        /* for filters and sums, with no falling back to the CPU */
    int gpu_index;
    /* The bytes that each call in progress may take, by default what is free. Larger images go
     * through in bands. */
    uint64_t gpu_memory;
    /* The host memory that the items in progress share; a larger item gets its turn alone. By
     * default 1.25 GiB or 32 MiB a thread, whichever is more, and at most half of what the process
     * may use. */
    uint64_t host_memory;
    /* Optional: is asked, often and on any thread, while images are listed, loaded, checked,
     * filtered, compared or saved. True ends that call with CUIMG_ERROR_CANCELLED. */
    bool (*interrupted)(void *user);
    void *user;
} cuimg_context_options;

/* With use_gpu, the first call takes some tenths of a second. The child of a fork() must leave its
 * parent's contexts and runners alone, and has no GPU if the parent has ever asked about one. */
CUIMG_CHECKED cuimg_context *cuimg_context_create(const cuimg_context_options *options,
                                                  cuimg_error *error);
CUIMG_API void cuimg_context_free(cuimg_context *context);

typedef struct cuimg_gpu_info {
    char name[256];
    int major, minor; /* the compute capability */
    uint64_t memory_bytes;
} cuimg_gpu_info;

/* Returns 0 where there is no GPU or no driver; the error then says what to do about it. Whether
 * this build can use a GPU shows when a context is created on it. */
CUIMG_CHECKED int cuimg_gpu_count(cuimg_error *error);
CUIMG_CHECKED bool cuimg_gpu_describe(int index, cuimg_gpu_info *info, cuimg_error *error);

CUIMG_END

#endif
