/* cuimg: image filters that give the same bytes on the CPU and on every CUDA GPU. */
#ifndef CUIMG_H
#define CUIMG_H

typedef enum cuimg_status {
    CUIMG_OK,
    CUIMG_ERROR_USAGE,         /* a wrong argument, step or value */
    CUIMG_ERROR_IO,            /* a file could not be read or written */
    CUIMG_ERROR_CORRUPT,       /* a file is damaged, or is no image */
    CUIMG_ERROR_UNSUPPORTED,   /* the image's content rules out the step or the format */
    CUIMG_ERROR_LIMIT,         /* an image is larger than allowed */
    CUIMG_ERROR_MEMORY,        /* the host ran out of memory */
    CUIMG_ERROR_NO_DEVICE,     /* no GPU is usable */
    CUIMG_ERROR_DEVICE_MEMORY, /* the work does not fit the GPU's memory */
    CUIMG_ERROR_DEVICE         /* the GPU failed */
} cuimg_status;

typedef struct cuimg_error {
    cuimg_status status;
    char message[1024]; /* one line that names the cause */
} cuimg_error;

#endif
