/* Reads the scans of a progressive JPEG on the host, since a scan that refines others cannot be
 * entered in the middle. */
#pragma once

#include <stdio.h> /* which jpeglib.h needs before it */

#include <jpeglib.h>

#include "kernels/jpeg/decode.h"

void copy_huffman_table(struct jpeg_huffman_table *to, const JHUFF_TBL *from);

/* For a codec that has read the header, and is left as it is. Lays the coefficients out as the
 * kernels take them. Fails for want of memory, and on a file that is at all odd or lacks a scan. */
bool decode_progressive_scans(j_decompress_ptr codec, const struct jpeg_frame *frame,
                              int16_t *coefficients);
