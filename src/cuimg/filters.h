/* Chains of steps, on host memory and on files. Part of cuimg.h. */
#ifndef CUIMG_FILTERS_H
#define CUIMG_FILTERS_H

#include "files.h"

CUIMG_BEGIN

/* A chain of steps, parsed once and run on images of any shape. It remembers the tables that it
 * made for the last few shapes. */
typedef struct cuimg_filter cuimg_filter;

/* `steps` is written as for the command, whose `cuimg help` lists them. Matrix files are read
 * now. A mistake is CUIMG_ERROR_USAGE. */
CUIMG_CHECKED cuimg_filter *cuimg_filter_parse(const char *steps, cuimg_error *error);
CUIMG_API void cuimg_filter_free(cuimg_filter *filter);

/* Whether a step names a file. If so, parsing the same text again may give another filter. */
CUIMG_API bool cuimg_filter_reads_files(const cuimg_filter *filter);

/* Makes a new image, with the random choices of seed 0. `result` may be `image` itself, which is
 * then freed and replaced. */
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

/* Loads a file through the filter, a band at a time where the steps allow. `seed` decides the
 * steps' random choices. */
CUIMG_CHECKED bool cuimg_filter_load(cuimg_context *context, const cuimg_filter *filter,
                                     const char *path, const cuimg_load_options *options,
                                     uint64_t seed, cuimg_image *image, cuimg_error *error);
CUIMG_CHECKED bool cuimg_filter_load_memory(cuimg_context *context, const cuimg_filter *filter,
                                            const void *data, size_t size,
                                            const cuimg_load_options *options, uint64_t seed,
                                            cuimg_image *image, cuimg_error *error);

/* Writes the same file as the command does. It is faster than loading, running and saving, holds
 * only a band of rows where the steps allow, and keeps the palette of a label mask. */
CUIMG_CHECKED bool cuimg_filter_file(cuimg_context *context, const cuimg_filter *filter,
                                     const char *input, const cuimg_load_options *load_options,
                                     const char *output, const cuimg_save_options *save_options,
                                     cuimg_error *error);

CUIMG_END

#endif
