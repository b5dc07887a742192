/* cuimg: image filters that give the same bytes on the CPU and on every CUDA GPU.
 *
 *     cuimg_error error;
 *     cuimg_image image = {0};
 *     cuimg_filter *filter = cuimg_filter_parse("gray,smooth,resize=50%", &error);
 *     if (!filter || !cuimg_load(NULL, "in.png", NULL, &image, &error) ||
 *         !cuimg_filter_run(NULL, filter, &image, &image, &error) ||
 *         !cuimg_save(NULL, &image, "out.png", NULL, &error))
 *         fprintf(stderr, "%s\n", error.message);
 *     cuimg_image_free(&image);
 *     cuimg_filter_free(filter);
 *
 * Rules that hold for every function:
 *
 * - One that can fail returns false or NULL, and says why in `error` unless that is NULL. It then
 *   leaves nothing to free, and does not change the structures that it would have filled.
 * - Options that are zero have their defaults, and NULL options are all zero.
 * - Any number of threads may share a context, a filter, a device plan, or an image that none of
 *   them changes.
 * - The library never prints or exits, and leaves the environment, the signal handlers and the
 *   thread's current CUDA device as they are. It starts CUDA only when asked about a GPU.
 *
 * Build with `pkg-config --cflags --libs cuimg`, or link the CMake target cuimg::cuimg. */
#ifndef CUIMG_H
#define CUIMG_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CUIMG_API __attribute__((visibility("default")))
#define CUIMG_CHECKED CUIMG_API __attribute__((warn_unused_result))

/* Of the library in use, as "MAJOR.MINOR.PATCH". */
CUIMG_API const char *cuimg_version(void);

/* ---- Errors ---------------------------------------------------------------------------------- */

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
    char message[1024]; /* one line that names the cause, after the path if there is one */
} cuimg_error;

/* ---- Contexts: where the work is done -------------------------------------------------------- */

/* Everywhere, a NULL context works on the CPU, on the calling thread alone. */
typedef struct cuimg_context cuimg_context;

typedef struct cuimg_context_options {
    int threads;         /* the caller's included; by default as many as the process may use */
    uint64_t max_pixels; /* of any image that is read or made; 2^32 by default */
    bool use_gpu;        /* for filters and sums, with no falling back to the CPU */
    int gpu_index;
    /* The bytes that each call in progress may take, by default what is free. Larger images go
     * through in bands. */
    uint64_t gpu_memory;
} cuimg_context_options;

/* With use_gpu, the first call takes some tenths of a second. Free it before a fork(). */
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

/* ---- Images in host memory ------------------------------------------------------------------- */

typedef enum cuimg_sample {
    CUIMG_U8,  /* white is 255 */
    CUIMG_U16, /* white is 65535; in the machine's byte order */
    CUIMG_F32  /* white is 1; any finite value is allowed */
} cuimg_sample;

enum { CUIMG_MAX_CHANNELS = 4 };

typedef struct cuimg_shape {
    int64_t width, height;
    int channels; /* interleaved: 1 gray, 2 gray and alpha, 3 RGB, 4 RGBA; not premultiplied */
    cuimg_sample sample;
    /* 0, or a white below the full range that no sample exceeds, such as a 12-bit PGM's 4095.
     * Only for integer samples without alpha. */
    uint32_t maxval;
} cuimg_shape;

/* The bytes of one row's pixels. */
CUIMG_API size_t cuimg_row_size(cuimg_shape shape);

/* To use pixels of your own, fill in the first three members and leave `owner` NULL. Rows need
 * only a sample's alignment, and the bytes between them are neither read nor written. */
typedef struct cuimg_image {
    cuimg_shape shape;
    void *pixels;
    size_t pitch; /* bytes from one row to the next; 0 stands for cuimg_row_size() */
    /* Holds the pixels of an image that the library made, and the metadata of its file (colour
     * profile, resolution, EXIF), which follows it through filters and is saved with it. */
    struct cuimg_owner *owner;
} cuimg_image;

/* Frees what the library allocated, never your own pixels, and sets the image to zeros. */
CUIMG_API void cuimg_image_free(cuimg_image *image);

/* ---- Files ----------------------------------------------------------------------------------- */

typedef struct cuimg_load_options {
    bool no_orient;   /* do not turn the picture upright by its EXIF orientation */
    bool first_frame; /* take the still image of an animated PNG, which is otherwise refused */
} cuimg_load_options;

/* Reads PNG, JPEG, PNM or NPY, recognised by content. A palette becomes RGB or RGBA. A damaged
 * file is an error, never a partial picture. */
CUIMG_CHECKED bool cuimg_load(cuimg_context *context, const char *path,
                              const cuimg_load_options *options, cuimg_image *image,
                              cuimg_error *error);
CUIMG_CHECKED bool cuimg_load_memory(cuimg_context *context, const void *data, size_t size,
                                     const cuimg_load_options *options, cuimg_image *image,
                                     cuimg_error *error);

typedef struct cuimg_file_info {
    const char *format;  /* a constant, as cuimg_save_options takes it */
    cuimg_shape shape;   /* of the pixels as they are stored, before any turning */
    int stored_bits;     /* of a sample or a palette index in the file */
    int orientation;     /* EXIF's 1 to 8; 1 is upright */
    double dpi_x, dpi_y; /* 0 where the file gives none */
    bool has_palette, has_profile, has_exif;
    bool has_colour_chunks, has_text; /* of a PNG: sRGB, gAMA, cHRM or cICP; tEXt, zTXt or iTXt */
} cuimg_file_info;

/* Describes a file from its header. With `check` it also decodes the pixels, a band at a time, and
 * fails as loading would. */
CUIMG_CHECKED bool cuimg_inspect(cuimg_context *context, const char *path,
                                 const cuimg_load_options *options, bool check,
                                 cuimg_file_info *info, cuimg_error *error);
CUIMG_CHECKED bool cuimg_inspect_memory(cuimg_context *context, const void *data, size_t size,
                                        const cuimg_load_options *options, bool check,
                                        cuimg_file_info *info, cuimg_error *error);

typedef struct cuimg_save_options {
    const char *format; /* an extension, such as "png"; by default that of the path */
    bool overwrite;     /* replace a file that exists and is not empty */
    bool strip;         /* write no metadata */
    int quality;        /* of a JPEG, 1 to 100; 92 by default */
    bool use_zlib;      /* for a PNG, in place of the fast encoder */
    int zlib_level;     /* 0 to 9 */
    /* Unless NULL, is set to whether a colour profile was left out that did not fit the result. */
    bool *profile_dropped;
} cuimg_save_options;

/* Writes PNG, JPEG, PNM, NPY, BMP or TGA. The file appears whole or not at all. A format that
 * cannot hold the image is refused with the step that would make it fit. */
CUIMG_CHECKED bool cuimg_save(cuimg_context *context, const cuimg_image *image, const char *path,
                              const cuimg_save_options *options, cuimg_error *error);
/* Needs options->format. Release *data with free(). */
CUIMG_CHECKED bool cuimg_save_memory(cuimg_context *context, const cuimg_image *image,
                                     const cuimg_save_options *options, void **data, size_t *size,
                                     cuimg_error *error);

/* ---- Filters --------------------------------------------------------------------------------- */

/* A chain of steps, parsed once and run on images of any shape. It remembers the tables that it
 * made for the last few shapes. */
typedef struct cuimg_filter cuimg_filter;

/* `steps` is written as for the command, whose `cuimg help` lists them. Matrix files are read
 * now. A mistake is CUIMG_ERROR_USAGE. */
CUIMG_CHECKED cuimg_filter *cuimg_filter_parse(const char *steps, cuimg_error *error);
CUIMG_API void cuimg_filter_free(cuimg_filter *filter);

/* Makes a new image. `result` may be `image` itself, which is then freed and replaced. */
CUIMG_CHECKED bool cuimg_filter_run(cuimg_context *context, const cuimg_filter *filter,
                                    const cuimg_image *image, cuimg_image *result,
                                    cuimg_error *error);

/* The shape that the filter makes of `shape`. */
CUIMG_CHECKED bool cuimg_filter_shape(cuimg_context *context, const cuimg_filter *filter,
                                      cuimg_shape shape, cuimg_shape *result, cuimg_error *error);

/* Writes the pixels of `result`, which has that shape and does not overlap `image`. */
CUIMG_CHECKED bool cuimg_filter_into(cuimg_context *context, const cuimg_filter *filter,
                                     const cuimg_image *image, const cuimg_image *result,
                                     cuimg_error *error);

/* Writes the same file as the command does. It is faster than loading, running and saving, holds
 * only a band of rows where the steps allow, and keeps the palette of a label mask. */
CUIMG_CHECKED bool cuimg_filter_file(cuimg_context *context, const cuimg_filter *filter,
                                     const char *input, const cuimg_load_options *load_options,
                                     const char *output, const cuimg_save_options *save_options,
                                     cuimg_error *error);

/* ---- Filters on your own device memory and stream -------------------------------------------- */

/* A filter made ready for one shape on one GPU. */
typedef struct cuimg_device_plan cuimg_device_plan;

struct CUstream_st; /* what a cudaStream_t or a CUstream points to */

/* Copies the filter's tables to the GPU, and waits for that. The filter must outlive the plan. */
CUIMG_CHECKED cuimg_device_plan *cuimg_device_plan_create(const cuimg_filter *filter,
                                                          cuimg_shape shape, int gpu_index,
                                                          cuimg_error *error);
/* Only when the GPU has finished every run of it. */
CUIMG_API void cuimg_device_plan_free(cuimg_device_plan *plan);

/* The shape of the result. */
CUIMG_API cuimg_shape cuimg_device_plan_shape(const cuimg_device_plan *plan);

/* The bytes of device memory that a run needs between its steps; often 0. */
CUIMG_API size_t cuimg_device_plan_workspace_size(const cuimg_device_plan *plan);

/* Queues the kernels on `stream` and returns: it does not allocate, wait, or move pixels to or from
 * the host. Pitches and rows are as in a cuimg_image, and are fastest at multiples of 16 bytes. The
 * result must not overlap the input. `workspace` is aligned as cudaMalloc() aligns, or NULL if its
 * size is 0; runs that may execute at the same time need one each. */
CUIMG_CHECKED bool cuimg_device_plan_run(const cuimg_device_plan *plan, const void *input,
                                         size_t input_pitch, void *result, size_t result_pitch,
                                         void *workspace, struct CUstream_st *stream,
                                         cuimg_error *error);

/* ---- Measuring ------------------------------------------------------------------------------- */

/* Values are in the images' own counts, and alpha is one more channel. */
typedef struct cuimg_difference {
    double max_diff, mean_diff; /* of the absolute differences of all samples */
    int64_t differing_pixels;
    int64_t worst_x, worst_y; /* the first pixel, row by row, that differs by max_diff */
    double psnr;              /* in dB; infinite for equal images */
    double ssim;              /* as scikit-image's defaults give it; NaN under 7 pixels a side */
} cuimg_difference;

/* Images of different shapes are CUIMG_ERROR_UNSUPPORTED. Unless it is NULL, `heat_map` becomes a
 * new RGB image: black where the pixels are equal, and from blue through red to white at max_diff.
 * Always runs on the CPU. */
CUIMG_CHECKED bool cuimg_compare(cuimg_context *context, const cuimg_image *a, const cuimg_image *b,
                                 cuimg_difference *difference, cuimg_image *heat_map,
                                 cuimg_error *error);

typedef struct cuimg_statistics {
    int channels;
    int64_t pixels;
    double min[CUIMG_MAX_CHANNELS], max[CUIMG_MAX_CHANNELS], mean[CUIMG_MAX_CHANNELS];
    double deviation[CUIMG_MAX_CHANNELS]; /* the standard deviation of the population */
    uint64_t exact_sums[64];              /* private */
} cuimg_statistics;

CUIMG_CHECKED bool cuimg_measure(cuimg_context *context, const cuimg_image *image,
                                 cuimg_statistics *statistics, cuimg_error *error);

/* Makes `total`, which starts as zeros, cover the pixels of `more` too. That is of use for images
 * with the same channels and the same white. */
CUIMG_API void cuimg_statistics_merge(cuimg_statistics *total, const cuimg_statistics *more);

typedef enum cuimg_lines { CUIMG_ROWS, CUIMG_COLUMNS } cuimg_lines;

/* Writes the sum of channel c of row or column i to sums[i * channels + c]. Sums of integer samples
 * are exact. */
CUIMG_CHECKED bool cuimg_sum_lines(cuimg_context *context, const cuimg_image *image,
                                   cuimg_lines lines, double *sums, cuimg_error *error);

#ifdef __cplusplus
}
#endif

#endif
