/* What a path on the command line stands for. */
#pragma once

#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>

#include "cuimg.h"

/* "-" is standard input or output. */
static inline bool names_standard_stream(const char *path) {
    return strcmp(path, "-") == 0;
}

static inline bool names_directory(const char *path) {
    struct stat status;
    return !names_standard_stream(path) && stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static inline bool names_tree(const char *path) {
    return names_directory(path) || cuimg_names_archive(path);
}
