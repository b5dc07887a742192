/* Shell completions, from the tables of commands, options and steps. */
#pragma once

#include "cuimg.h"

/* Prints the script for bash, zsh or fish. Any other name is CUIMG_ERROR_USAGE. */
bool print_completions(const char *shell, cuimg_error *error);
