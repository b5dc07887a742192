/* Finds two uses of one file of which at least one is a write. */
#pragma once

#include "run/batch/paths.h"

/* A short hash of a file's device and inode. Never 0, which stands for no file. */
uint32_t identity_key(const struct stat *status);

/* As stat(), but "-" is standard input. */
bool examine_input(const char *path, struct stat *status);

/* For each result, whatever its shard. An input or an archive has its key at its first alone. */
struct identities {
    uint32_t *inputs, *outputs;
};

/* Refuses two results, or two archives, that have the same path. */
bool check_output_names(const struct batch *batch, cuimg_error *error);

/* Refuses an output that is another output, or another file's input. */
bool check_identities(const struct batch *batch, const struct identities *identities,
                      cuimg_error *error);
