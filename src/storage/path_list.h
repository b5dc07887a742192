/* Inputs that a file names. */
#pragma once

#include "storage/names.h"

struct path_list {
    struct names names;
    char **paths;
    int count;
};

/* Gives the `named` inputs, and then those in the file `list`, where "-" is standard input. With
 * `nul_separated` these are literal; else they are lines, as any system may have saved them. The
 * result is to be freed even after a failure. */
bool path_list_read(struct path_list *result, char *const *named, int named_count, const char *list,
                    bool nul_separated, cuimg_error *error);
void path_list_free(struct path_list *result);
