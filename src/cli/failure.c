#include "cli/failure.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* A longer name gives way, so that the cause survives. The library cuts paths at the same place. */
enum { LONGEST_NAME = sizeof((cuimg_error){0}.message) / 2 - 1 };

void set_failure(cuimg_error *error, cuimg_status status, const char *format, ...) {
    cuimg_error failure = {.status = status};
    va_list args;
    va_start(args, format);
    vsnprintf(failure.message, sizeof failure.message, format, args);
    va_end(args);
    *error = failure;
}

void set_system_failure(cuimg_error *error, const char *action) {
    set_failure(error, errno == ENOMEM ? CUIMG_ERROR_MEMORY : CUIMG_ERROR_IO, "%s: %s", action,
                strerror(errno));
}

void blame(cuimg_error *error, const char *name) {
    const cuimg_remedy remedy = error->remedy;
    set_failure(error, error->status, "%.*s: %s", LONGEST_NAME, name, error->message);
    error->remedy = remedy;
}
