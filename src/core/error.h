/* A function that can fail returns false or NULL, and says why in its last argument. */
#pragma once

#include <stdbool.h>

#include "cuimg/errors.h"

/* Messages start in lower case and leave out the image's name, which only the caller knows. */
void error_set(cuimg_error *error, cuimg_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Puts "text: " before the message. */
void error_prefix(cuimg_error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Sets "action: " and the description of errno. */
void error_from_errno(cuimg_error *error, const char *action);

extern const cuimg_warnings NO_WARNINGS;

/* Adds a warning, unless `warnings` is NULL or has one of this kind, which must be a constant. */
void warning_add(cuimg_warnings *warnings, const char *kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

bool has_warning(const cuimg_warnings *warnings, const char *kind);

/* For `return fail(...)`. Macros, so that the compiler and the analyser see the false. */
#define fail(error, ...) (error_set(error, __VA_ARGS__), false)
#define fail_with_remedy(error, option, ...)                                                       \
    (error_set(error, __VA_ARGS__), (error)->remedy = (option), false)
#define fail_errno(error, action) (error_from_errno(error, action), false)
