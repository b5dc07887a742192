/* Writes a tar whose bytes depend only on its members' names and contents. */
#pragma once

#include "storage/blob.h"

struct tar_writer;

struct tar_writer *tar_writer_create(struct sink *sink, cuimg_error *error);
/* Takes NULL, and writes nothing more. */
void tar_writer_free(struct tar_writer *writer);

/* Adds the `size` bytes at `offset` in `blob`. */
bool tar_writer_add(struct tar_writer *writer, const char *name, const struct blob *blob,
                    uint64_t offset, uint64_t size, cuimg_error *error);
bool tar_writer_finish(struct tar_writer *writer, cuimg_error *error);
