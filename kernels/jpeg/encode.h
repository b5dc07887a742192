/* Encodes a batch of 8-bit gray or RGB images, of any sizes, into the coded data of their scans. */
#pragma once

#include "kernels/common/codec.h"
#include "kernels/jpeg/jpeg.h"

enum { JPEG_ENCODE_COMPONENTS = 3, JPEG_ENCODE_MAX_SAMPLING = 2 };

/* What an image's encode_settings hold. */
struct __attribute__((may_alias)) jpeg_encode_settings {
    int h_sampling, v_sampling; /* of luma; chroma's are 1, and so are those of gray */
    uint16_t quantisers[JPEG_ENCODE_COMPONENTS][JPEG_BLOCK_SIZE]; /* row by row */
};

C_LINKAGE size_t jpeg_encode_output_bound(struct shape shape,
                                          const struct jpeg_encode_settings *settings);
/* For that bound, or any lower one. */
C_LINKAGE size_t jpeg_encode_scratch_size(struct shape shape,
                                          const struct jpeg_encode_settings *settings);

C_LINKAGE encode_launcher launch_jpeg_encode;
