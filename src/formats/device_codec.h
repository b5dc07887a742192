/* The host's half of a format's codec on the GPU. The back end knows a format only through these.
 * A device codec gives exactly the pixels and the bytes of the format's own reader and writer. */
#pragma once

#include "formats/format.h"
#include "kernels/common/codec.h"

struct decode_needs {
    size_t coded_size, scratch_size; /* the first is under 2 GiB */
    struct decode_settings settings;
    double spared_ns;  /* roughly what one core would take over the device's share of the work */
    double latency_ns; /* what the device takes over it, however few files are beside it */
};

struct device_decoder {
    /* For a decoder that is still unread: whether the device can take its file, and with what. */
    bool (*accepts)(const struct decoder *decoder, struct decode_needs *needs);
    /* Writes needs->coded_size bytes to pinned memory, aligned to 16, for the upload. False leaves
     * the file to the CPU, which opens it anew. */
    bool (*stage)(const struct decoder *decoder, const struct decode_needs *needs, uint8_t *coded);
    decode_launcher *launch;
};

struct encode_needs {
    size_t scratch_size, output_bound;
    struct encode_settings settings;
    double spared_ns; /* as for decoding */
};

/* A result on its way to a file. Its shape has passed the format's check(). */
struct encoding {
    struct shape shape;
    const struct metadata *metadata;
    const struct write_options *options;
};

struct device_encoder {
    bool (*accepts)(const struct encoding *encoding, struct encode_needs *needs);
    encode_launcher *launch;
    /* What stands before and after the device's bytes in the file. */
    bool (*write_head)(const struct encoding *encoding, struct sink *sink, cuimg_error *error);
    bool (*write_tail)(struct sink *sink, cuimg_error *error);
};
