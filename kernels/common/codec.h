/* What a format's kernels are given: a batch of files to decode, or of images to encode, of any
 * sizes and layouts. As everywhere, a launcher only queues work on the stream. No memory has been
 * cleared beforehand, and every address is aligned to 256 bytes. */
#pragma once

#include "kernels/common/launch.h"

enum { DECODE_SETTINGS_WORDS = 8, ENCODE_SETTINGS_WORDS = 56 };

/* A format's own notes on one image, which its launcher needs on the host too. */
struct decode_settings {
    uint64_t words[DECODE_SETTINGS_WORDS];
};
struct encode_settings {
    uint64_t words[ENCODE_SETTINGS_WORDS];
};

struct decode_image {
    const uint8_t *coded; /* what the host staged, which is not to be trusted */
    uint8_t *scratch;
    struct view pixels; /* all rows */
    struct layout layout;
    uint32_t coded_size;
    struct decode_settings settings;
};

struct decode_batch {
    void *stream; /* a cudaStream_t */
    int count;
    const struct decode_image *images;        /* in host memory */
    const struct decode_image *device_images; /* a copy on the device */
    /* Receives 1 for each image whose pixels are the CPU's, with no error or warning. The rest get
     * 0, and are left to the CPU; they touch nothing but their own buffers. */
    uint8_t *accepted;
};

struct encode_image {
    struct view pixels; /* all rows; they must stay as they are */
    struct layout layout;
    uint8_t *scratch;
    uint64_t output_bound;
    struct encode_settings settings;
};

struct encode_batch {
    void *stream;
    int count;
    const struct encode_image *images;        /* in host memory */
    const struct encode_image *device_images; /* a copy on the device */
    /* Receives each image's bytes, straight after those of the one before. One that would exceed
     * its output_bound gets none, and is left to the CPU. */
    uint8_t *output;       /* room for the sum of the bounds */
    uint64_t *output_ends; /* receives where each image's bytes end in `output` */
};

typedef struct launch_status decode_launcher(const struct decode_batch *batch);
typedef struct launch_status encode_launcher(const struct encode_batch *batch);
