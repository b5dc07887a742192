#include "cli/commands.h"

#include <limits.h>
#include <string.h>

const struct command_kind command_kinds[COMMAND_COUNT] = {
    [COMMAND_FILTER] = {NULL, "STEPS INPUT... OUTPUT", "run the steps on files or whole trees", 3,
                        INT_MAX, filter_command},
    [COMMAND_VERIFY] = {"verify", "STEPS INPUT...", "check that the GPU and the CPU agree", 2,
                        INT_MAX, verify_command},
    [COMMAND_COMPARE] = {"compare", "A B", "measure how two images or trees differ", 2, 2,
                         compare_command},
    [COMMAND_STATS] = {"stats", "INPUT...", "give the range, mean and deviation of each channel", 1,
                       INT_MAX, stats_command},
    [COMMAND_INFO] = {"info", "INPUT...", "describe images from their headers", 1, INT_MAX,
                      info_command},
    [COMMAND_DEVICES] = {"devices", "", "list the GPUs, or say why there is none to use", 0, 0,
                         devices_command},
    [COMMAND_HELP] = {"help", "[STEP]", "explain the commands, or one step", 0, 1, help_command},
};

enum command command_named(const char *name) {
    for (int command = 0; command < COMMAND_COUNT; command++)
        if (command_kinds[command].name && strcmp(command_kinds[command].name, name) == 0)
            return (enum command)command;
    return COMMAND_FILTER;
}

enum exit_code exit_code_of(const cuimg_error *error) {
    switch (error->status) {
    case CUIMG_OK:
        return EXIT_DONE;
    case CUIMG_ERROR_USAGE:
        return EXIT_USAGE;
    case CUIMG_ERROR_NO_DEVICE:
    case CUIMG_ERROR_DEVICE_MEMORY:
    case CUIMG_ERROR_DEVICE:
        return EXIT_DEVICE_FAILED;
    default:
        return EXIT_FILE_FAILED;
    }
}

enum exit_code worse_exit_code(enum exit_code a, enum exit_code b) {
    if (a == EXIT_USAGE || b == EXIT_USAGE)
        return EXIT_USAGE;
    return a > b ? a : b;
}
