/* The runner, which takes many images through one filter at once, on all cores and on the GPU, with
 * the GPU's own codecs. This is how the command works. Part of cuimg.h. */
#ifndef CUIMG_RUNNER_H
#define CUIMG_RUNNER_H

#include "filters.h"

CUIMG_BEGIN

typedef struct cuimg_runner cuimg_runner;

/* The results are the same bytes with each. */
typedef enum cuimg_device {
    /* The CPU starts at once. The GPU joins if the work in sight repays its start, and whatever it
     * cannot do falls back to the CPU. */
    CUIMG_DEVICE_AUTO,
    CUIMG_DEVICE_CPU, /* CUDA is never started */
    CUIMG_DEVICE_CUDA /* the steps of every item run on the GPU, or the item fails */
} cuimg_device;

typedef enum cuimg_notice { CUIMG_NOTICE_DETAIL, CUIMG_NOTICE_WARNING } cuimg_notice;

typedef struct cuimg_runner_options {
    cuimg_device device;
    int gpu_index;
    uint64_t gpu_memory; /* the most to take; by default, as much of what is free as is of use */
    int threads;         /* by default as many as the process may use */
    uint64_t max_pixels; /* of any image that is read or made; 2^32 by default */
    uint64_t seed;       /* with an item's key, decides the steps' random choices */
    cuimg_load_options load; /* warnings come with each result, and not through these two */
    cuimg_save_options save;
    bool timing; /* keep the time of each stage, for cuimg_runner_describe() */
    bool pages;  /* each page of a TIFF or PNM file becomes a file, NAME_p0001.EXT and so on */

    /* Optional: hears, on any thread, that CUIMG_DEVICE_AUTO starts the GPU or has lost it. */
    void (*notice)(void *user, cuimg_notice level, const char *message);
    /* Optional: as a context's, while a batch is planned or an item is filtered on the CPU. */
    bool (*interrupted)(void *user);
    void *user;
} cuimg_runner_options;

/* The filter must outlive the runner. Threads start when there is work for them, and with
 * CUIMG_DEVICE_CUDA the GPU starts now, in the background. */
CUIMG_CHECKED cuimg_runner *cuimg_runner_create(const cuimg_filter *filter,
                                                const cuimg_runner_options *options,
                                                cuimg_error *error);
/* Cancels, waits for the items in progress, and frees the results that were not collected. */
CUIMG_API void cuimg_runner_free(cuimg_runner *runner);

/* With CUIMG_DEVICE_CUDA, waits for the GPU, and fails if it is not usable. That is optional, since
 * each item would fail in the same way. */
CUIMG_CHECKED bool cuimg_runner_await_device(cuimg_runner *runner, cuimg_error *error);

typedef enum cuimg_target {
    CUIMG_TO_FILE,   /* at `output`; pages and tiles go beside it, with a suffix each */
    CUIMG_TO_BUFFER, /* a file in memory, in the input's format unless another is given */
    CUIMG_TO_IMAGE,  /* a new image */
    CUIMG_TO_HOST,   /* the pixels of `into` */
    /* The same in the GPU's memory, with CUIMG_DEVICE_CUDA. No stream may use it until the result
     * has been collected, and then all may. */
    CUIMG_TO_DEVICE
} cuimg_target;

typedef struct cuimg_item {
    const char *input; /* a path; with `data` it is only a name, and may be NULL */
    const void *data;  /* a file in memory, which must stay until the result has been collected */
    size_t size;
    cuimg_target target;
    const char *output;
    const char *format; /* of a file or a buffer, in place of the runner's */
    cuimg_image into;   /* a result of another shape is CUIMG_ERROR_UNSUPPORTED */
    uint64_t key;       /* tells the item from others, for the steps' random choices */
    void *user;         /* comes back with the result */
} cuimg_item;

/* The file of one page or tile. */
typedef struct cuimg_part {
    const char *output;
    bool has_transform; /* as in cuimg_result */
    double transform[2][3];
} cuimg_part;

typedef struct cuimg_result {
    void *user;
    const char *input, *output;     /* NULL where there is no such path */
    const cuimg_error *error;       /* NULL on success; its message names no path */
    bool output_to_blame;           /* for the error; otherwise the input is */
    const cuimg_warnings *warnings; /* never NULL */
    bool on_gpu;
    /* From the input's coordinates, as stored, to the result's; (0, 0) is the top left corner of
     * the first pixel, and not its centre. */
    bool has_transform;
    double transform[2][3];

    void *data; /* of CUIMG_TO_BUFFER */
    size_t size;
    cuimg_image image; /* of CUIMG_TO_IMAGE */
    /* Of CUIMG_TO_FILE, in place of `output`: those that were written, in order, even if the item
     * then failed. A batch gives a result for each instead. */
    const cuimg_part *parts;
    size_t part_count;
} cuimg_result;

/* Returns at once, having copied the paths. A waiting item costs a few hundred bytes, and the more
 * of them the runner sees, the better it chooses its device. */
CUIMG_CHECKED bool cuimg_runner_submit(cuimg_runner *runner, const cuimg_item *item,
                                       cuimg_error *error);

/* Gives the result of each item once, in the order in which they end. Waits up to `seconds` for
 * one, or for ever if that is negative. Returns NULL if none came, and at once if none is due. */
CUIMG_CHECKED cuimg_result *cuimg_runner_collect(cuimg_runner *runner, double seconds);
/* Frees its data and its image too, unless you have taken them and set them to zeros. */
CUIMG_API void cuimg_result_free(cuimg_result *result);

/* The items that have not begun end with CUIMG_ERROR_CANCELLED. Later ones are not affected. */
CUIMG_API void cuimg_runner_cancel(cuimg_runner *runner);

enum { CUIMG_MAX_STAGES = 64 };

typedef struct cuimg_runner_state {
    int threads;
    int64_t made_on_cpu, made_on_gpu;
    bool gpu_called, gpu_ready;   /* its start has begun, and has succeeded */
    const cuimg_error *gpu_error; /* why that failed, or NULL */
    int stage_count;              /* with options.timing */
    struct cuimg_stage {
        const char *name;
        double seconds; /* summed over threads */
    } stages[CUIMG_MAX_STAGES];
} cuimg_runner_state;

CUIMG_API void cuimg_runner_describe(cuimg_runner *runner, cuimg_runner_state *state);

/* For a process that is about to die of a signal, from an ordinary thread: removes the unfinished
 * files that would outlive it, and stalls every thread that goes on to write one. */
CUIMG_API void cuimg_abandon_outputs(void);

CUIMG_END

#endif
