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

/* Sets *size, which is under `most` only at the end of the file. */
bool read_up_to(int descriptor, uint8_t *to, size_t most, size_t *size, cuimg_error *error);
