/* The commands, one to a file, and the table of them. */
#pragma once

#include "cli/options.h"

/* Where several apply, the first of usage, device, file and different wins. */
enum exit_code {
    EXIT_DONE = 0,
    EXIT_DIFFERENT = 1,
    EXIT_USAGE = 2,
    EXIT_FILE_FAILED = 3,
    EXIT_DEVICE_FAILED = 4,
};

enum exit_code exit_code_of(const cuimg_error *error);
enum exit_code worse_exit_code(enum exit_code a, enum exit_code b);

/* The number of operands has been checked, and main() checks that standard output was written. */
typedef enum exit_code command_function(const struct options *options);

command_function filter_command;
command_function verify_command;
command_function compare_command;
command_function stats_command;
command_function info_command;
command_function devices_command;
/* Also answers --help and -h, for any options->command and with any operands. */
command_function help_command;

struct command_kind {
    const char *name; /* NULL for the filter command, which starts with its steps */
    const char *operands;
    const char *summary;
    int min_operands, max_operands;
    command_function *run;
};

extern const struct command_kind command_kinds[COMMAND_COUNT];

/* COMMAND_FILTER if there is none of that name. */
enum command command_named(const char *name);
