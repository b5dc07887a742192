/* Reading a file whole. It is copied, never mapped, so one that shrinks cannot crash the reader. */
#pragma once

#include <sys/stat.h>

#include "core/memory.h"

/* All replace what `contents` held, and reuse its memory. */
bool read_descriptor(int descriptor, struct buffer *contents, cuimg_error *error);
bool read_file(const char *path, struct buffer *contents, cuimg_error *error);
/* For a caller who has called fstat() already. */
bool read_examined(int descriptor, const struct stat *status, struct buffer *contents,
                   cuimg_error *error);
