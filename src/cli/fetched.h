/* An input of a reporting command, on its way to an image. */
#pragma once

#include "cli/reader.h"

struct fetched {
    const char *path;
    cuimg_warnings *warnings; /* or NULL */

    void *bytes; /* of a pipe or a small file, or after fetched_read(); else NULL */
    size_t size;
    bool is_raw;
    cuimg_file_info info;
    cuimg_image image;
};

/* Start with the first two members. The errors of these functions leave out the path. */

/* Judges the file by its header and fills in `info`, with a claim for the file itself. */
bool fetched_examine(struct fetched *input, const struct reader *reader, cuimg_claim *claim,
                     cuimg_error *error);

/* The memory of the image, and all that loading it takes. */
uint64_t fetched_image_bytes(const struct fetched *input);
uint64_t fetched_loading_bytes(const struct fetched *input);

/* Then any of: reading the file's bytes, decoding it without keeping the pixels, and loading it. */
bool fetched_read(struct fetched *input, cuimg_error *error);
bool fetched_check(struct fetched *input, const struct reader *reader, cuimg_error *error);
bool fetched_load(struct fetched *input, const struct reader *reader, cuimg_error *error);

/* Even after a failure. */
void fetched_free(struct fetched *input);
