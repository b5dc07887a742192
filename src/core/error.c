#include "core/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void error_set(cuimg_error *error, cuimg_status status, const char *format, ...) {
    va_list args;
    va_start(args, format);
    error->status = status;
    error->remedy = CUIMG_REMEDY_NONE;
    error->system_error = 0;
    vsnprintf(error->message, sizeof error->message, format, args);
    va_end(args);
}

void error_prefix(cuimg_error *error, const char *format, ...) {
    /* A long prefix gives way, so that the cause survives. */
    char prefix[sizeof error->message / 2];
    va_list args;
    va_start(args, format);
    vsnprintf(prefix, sizeof prefix, format, args);
    va_end(args);
    const cuimg_error cause = *error;
    error_set(error, cause.status, "%s: %s", prefix, cause.message);
    error->remedy = cause.remedy;
    error->system_error = cause.system_error;
}

void error_from_errno(cuimg_error *error, const char *action) {
    const int code = errno;
    char text[128];
    error_set(error, code == ENOMEM ? CUIMG_ERROR_MEMORY : CUIMG_ERROR_IO, "%s: %s", action,
              strerror_r(code, text, sizeof text));
    error->system_error = code;
}

bool has_warning(const cuimg_warnings *warnings, const char *kind) {
    for (int i = 0; i < warnings->count; i++)
        if (strcmp(warnings->list[i].kind, kind) == 0)
            return true;
    return false;
}

const cuimg_warnings NO_WARNINGS = {0};

void warning_add(cuimg_warnings *warnings, const char *kind, const char *format, ...) {
    if (!warnings || warnings->count == CUIMG_MAX_WARNINGS || has_warning(warnings, kind))
        return;
    cuimg_warning *warning = &warnings->list[warnings->count++];
    warning->kind = kind;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(warning->message, sizeof warning->message, format, arguments);
    va_end(arguments);
}
