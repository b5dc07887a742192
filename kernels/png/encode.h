/* Encodes a batch of images, of any sizes and 8- or 16-bit layouts, into their IDAT chunks. */
#pragma once

#include "kernels/common/codec.h"

C_LINKAGE size_t png_encode_scratch_size(struct shape shape);
C_LINKAGE size_t png_encode_output_bound(struct shape shape);

/* No image exceeds that bound. */
C_LINKAGE encode_launcher launch_png_encode;
