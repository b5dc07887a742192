/* What the fuzzers of the file formats share. */
#pragma once

#include "formats/format.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void require(bool condition) {
    if (!condition)
        abort();
}

/* Loads a small picture, or requires a message. After success the caller frees both. */
bool load_or_refuse(struct decoder *decoder, struct image *image, struct bytes file,
                    struct read_options options);

/* Requires that the file is refused with a message, or that what is read from it can be written
 * with its metadata, as a PNG where it fits one, and read again unchanged. */
void check_round_trip(struct bytes file, bool keep_indices);
