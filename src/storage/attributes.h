/* What a file has besides its content: an owner, permissions, an ACL and extended attributes. */
#pragma once

#include <sys/stat.h>

#include "core/error.h"

/* Gives a new file, which only its owner may use so far, all that the file at `path` has. Fails
 * rather than leave any of it out, since that would change who has access. */
bool inherit_attributes(int descriptor, const char *path, const struct stat *status,
                        cuimg_error *error);
