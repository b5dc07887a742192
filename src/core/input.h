/* Reading a file whole. It is copied, never mapped, so one that shrinks cannot crash the reader. */
#pragma once

#include "core/memory.h"

/* Both replace what `contents` held, and reuse its memory. */
bool read_descriptor(int descriptor, struct buffer *contents, cuimg_error *error);
bool read_file(const char *path, struct buffer *contents, cuimg_error *error);
