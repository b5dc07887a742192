/* The command line, and the table of options that drives parsing, help and the man page. */
#pragma once

#include <stdlib.h>

#include "cli/failure.h"

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

enum command {
    COMMAND_FILTER,
    COMMAND_VERIFY,
    COMMAND_COMPARE,
    COMMAND_STATS,
    COMMAND_INFO,
    COMMAND_DEVICES,
    COMMAND_HELP,
    COMMAND_COUNT
};

enum { MAX_PATTERNS = 256 };

struct patterns {
    const char *list[MAX_PATTERNS];
    int count;
};

/* Every field holds its default where the option was not given. */
struct options {
    enum command command;
    char **operands; /* without the command's name */
    int operand_count;

    cuimg_runner_options runner; /* the commands that have none take their part of these too */

    bool resume, dry_run, nul_separated, copy_others;
    struct patterns exclude;
    cuimg_shard shard;
    const char *files_from, *report; /* or NULL */

    double max_diff, rtol, min_psnr, min_ssim; /* or NaN */
    double range;                              /* or 0 */
    int ignore_border;
    cuimg_shape raw;  /* or zeros */
    const char *diff; /* or NULL */
    bool rows, columns, check;

    const char *completions; /* the shell, or NULL */
    bool json, verbose, quiet, help, man, version;
};

struct option_kind {
    const char *name;        /* without its dashes; NULL ends the table */
    int letter;              /* or 0 */
    unsigned commands;       /* bit 1 << command, for each command that takes it */
    const char *placeholder; /* stands for the value in help; NULL if the option takes none */
    const char *help;

    size_t field; /* its offset in struct options */
    bool (*parse)(const struct option_kind *kind, const char *text, void *field,
                  cuimg_error *error);
    double min, max;     /* of a number */
    bool value_optional; /* and then joined to the name by = */
};

enum { MAX_OPTIONS = 64 };

extern const struct option_kind option_kinds[];

static inline bool option_applies(const struct option_kind *kind, enum command command) {
    return kind->commands >> command & 1;
}

/* Reorders `argv`, which the options point into. Every failure is CUIMG_ERROR_USAGE. */
bool parse_command_line(struct options *options, int argc, char **argv, cuimg_error *error);
