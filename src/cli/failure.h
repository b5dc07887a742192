/* The command's own failures, which travel as the library's do. */
#pragma once

#include "cuimg.h"

#define PRINTF_LIKE(index) __attribute__((format(printf, index, (index) + 1)))

void set_failure(cuimg_error *error, cuimg_status status, const char *format, ...) PRINTF_LIKE(3);
/* "action: " and the description of errno. */
void set_system_failure(cuimg_error *error, const char *action);

/* Puts "name: " before the message. */
void blame(cuimg_error *error, const char *name);

/* For `return refuse(...)`. Macros, so that the compiler and the analyser see the false. */
#define refuse(error, ...) (set_failure(error, CUIMG_ERROR_USAGE, __VA_ARGS__), false)
#define out_of_memory(error) (set_failure(error, CUIMG_ERROR_MEMORY, "out of memory"), false)
