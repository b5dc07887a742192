/* The library's errors, in the command's words. */
#pragma once

#include "cli/options.h"

struct explanation {
    char text[sizeof(cuimg_error) + 128];
};

/* The message, and the option that would help, among those that the command takes. */
struct explanation explain(const cuimg_error *error, enum command command);
