/* Errors and warnings, and the macros that the other parts use. Part of cuimg.h. */
#ifndef CUIMG_ERRORS_H
#define CUIMG_ERRORS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define CUIMG_BEGIN extern "C" {
#define CUIMG_END }
#else
#define CUIMG_BEGIN
#define CUIMG_END
#endif

#define CUIMG_API __attribute__((visibility("default")))
#define CUIMG_CHECKED CUIMG_API __attribute__((warn_unused_result))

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
    CUIMG_ERROR_DEVICE,        /* the GPU failed */
    CUIMG_ERROR_CANCELLED      /* at the caller's wish */
} cuimg_status;

/* The option, if any, that would get past an error. Messages name none, since each program has its
 * own words for them. */
typedef enum cuimg_remedy {
    CUIMG_REMEDY_NONE,
    CUIMG_REMEDY_OVERWRITE,
    CUIMG_REMEDY_IN_PLACE,         /* overwrite, for a file that is its own output */
    CUIMG_REMEDY_RESUME,           /* resume, or else overwrite */
    CUIMG_REMEDY_RESUME_OVERWRITE, /* overwrite as well as resume */
    CUIMG_REMEDY_FORMAT,
    CUIMG_REMEDY_NUL_SEPARATED,
    CUIMG_REMEDY_FIRST_FRAME,
    CUIMG_REMEDY_MAX_PIXELS,
    CUIMG_REMEDY_USE_CPU,
    CUIMG_REMEDY_LESS_GPU_MEMORY,
    CUIMG_REMEDY_MORE_GPU_MEMORY,
    CUIMG_REMEDY_PAGES,       /* pages, or else first_frame */
    CUIMG_REMEDY_FIRST_ALONE, /* first_frame and not pages, since later pages cannot be read */
    CUIMG_REMEDY_OTHER_READER /* the file does not even start in a format that cuimg reads */
} cuimg_remedy;

typedef struct cuimg_error {
    cuimg_status status;
    char message[1024]; /* one line that names the cause, after the path if there is one */
    cuimg_remedy remedy;
    int system_error; /* the errno behind it, or 0 */
} cuimg_error;

/* Something odd about a file whose pixels are all there, or metadata that had to be left out. */
typedef struct cuimg_warning {
    const char *kind;  /* a constant of a few words, such as "stray bytes" */
    char message[248]; /* one line, without the file's name */
} cuimg_warning;

enum { CUIMG_MAX_WARNINGS = 16 };

/* Start with a count of 0. Calls add to the list, and keep only the first of each kind. */
typedef struct cuimg_warnings {
    int count;
    cuimg_warning list[CUIMG_MAX_WARNINGS];
} cuimg_warnings;

#endif
