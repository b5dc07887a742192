/* Holds a format's device encoder to the files that the format's own writer makes. */
#pragma once

#include "formats/device_codec.h"
#include "tests/kernels/fixture.h"

enum { MAX_JUDGED_IMAGES = 512 };

struct judged_batch {
    const struct format *format;
    const struct device_encoder *encoder;
    int count;
    struct encode_image images[MAX_JUDGED_IMAGES];
    struct buffer files[MAX_JUDGED_IMAGES];
    struct bytes expected[MAX_JUDGED_IMAGES]; /* what lies between each file's head and tail */
};

struct judged_batch *judged_batch_create(const struct format *format,
                                         const struct device_encoder *encoder);

/* Checks the head and the tail at once. On the device the rows lie end to end, so odd widths give
 * every alignment, and nothing follows the last. */
void judged_batch_add(struct judged_batch *batch, const struct image *image,
                      const struct metadata *metadata, const struct write_options *options,
                      struct pool *pool);

/* Encodes and checks the batch. Returns how many images exceeded their bounds. */
int judge_and_destroy(struct judged_batch *batch);
