/* The steps and formats that this library has, for help texts and menus. Part of cuimg.h. */
#ifndef CUIMG_CATALOGUE_H
#define CUIMG_CATALOGUE_H

#include "errors.h"

CUIMG_BEGIN

/* All strings here are constants. */
typedef struct cuimg_parameter_info {
    const char *key;            /* NULL for the value that follows the step's own name */
    const char *const *choices; /* ends with NULL; is NULL unless the value is one of a few words */
    const char *placeholder;    /* otherwise stands for the value, such as "WxH" */
    const char *preset;         /* the default as it would be typed, or NULL */
    const char *help;
    bool required, is_number;
    double min, max; /* of a number */
} cuimg_parameter_info;

enum { CUIMG_MAX_PARAMETERS = 12 };

typedef struct cuimg_step_info {
    const char *name;
    const char *summary;    /* a few words */
    const char *definition; /* the exact result, in a few sentences */
    const char *example;
    int parameter_count;
    cuimg_parameter_info parameters[CUIMG_MAX_PARAMETERS];
} cuimg_step_info;

/* Describes step `index`, from 0. Returns false past the last. */
CUIMG_CHECKED bool cuimg_step_at(int index, cuimg_step_info *info);
CUIMG_CHECKED bool cuimg_step_named(const char *name, cuimg_step_info *info, cuimg_error *error);

/* The formats that can be written, as "png, jpg, ...". */
CUIMG_API const char *cuimg_format_names(void);
/* The one of those that an extension such as "JPEG" stands for, or NULL. */
CUIMG_API const char *cuimg_format_named(const char *extension);

/* The one of `words`, which end with NULL, that `typed` is a slip or a usual synonym for; else
 * NULL. */
CUIMG_API const char *cuimg_suggest(const char *typed, const char *const *words);

CUIMG_END

#endif
