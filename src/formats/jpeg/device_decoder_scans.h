/* Follows the markers and the scans of a progressive JPEG, and stages them for the kernels. */
#pragma once

#include <stdio.h> /* which jpeglib.h needs before it */

#include <jpeglib.h>

#include "kernels/jpeg/decode_bands.h"

void copy_huffman_table(struct jpeg_huffman_table *to, const JHUFF_TBL *from);

/* For a codec that has read the header, and is left as it is. Fails for want of memory, and on a
 * file that is at all odd, lacks a scan, or has more than there is room for. */
bool stage_progressive(j_decompress_ptr codec, const struct jpeg_frame *frame, uint8_t *staged);
