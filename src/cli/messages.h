/* What the command says to people. Each call writes one whole line, from any thread. */
#pragma once

#include <stdio.h>

#include "cli/commands.h"
#include "cli/hints.h"

enum verbosity { VERBOSITY_QUIET, VERBOSITY_NORMAL, VERBOSITY_DETAILED };

void set_verbosity(enum verbosity verbosity);

/* Adds the newline. Control bytes and invalid UTF-8 come out as \xNN, so that no file's name can
 * start a line or steer a terminal. */
void print_line(FILE *stream, const char *format, ...) PRINTF_LIKE(2);

/* The same, to standard error after "cuimg: ": always, unless -q, and only with -v. */
void say_error(const char *format, ...) PRINTF_LIKE(1);
void say_warning(const char *format, ...) PRINTF_LIKE(1);
void say_detail(const char *format, ...) PRINTF_LIKE(1);

/* Says "cuimg: NAME: cause", or just the cause if `name` is NULL. Returns exit_code_of(error). */
enum exit_code say_failure(const char *name, const cuimg_error *error);

/* Keeps a line at the foot of the terminal, which any other line replaces. "" removes it. */
void show_status(const char *text);
