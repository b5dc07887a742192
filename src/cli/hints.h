/* The library's errors, in the command's words. */
#pragma once

#include "cuimg.h"

struct explanation {
    char text[sizeof(cuimg_error) + 128];
};

/* The message, and the option that would help. */
struct explanation explain(const cuimg_error *error);
