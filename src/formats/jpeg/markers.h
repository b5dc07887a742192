/* The segments that hold a JPEG's metadata. Those that can hold a preview, which are XMP, MPF,
 * APP13 and JFIF's extension, are neither read nor written. */
#pragma once

#include "formats/jpeg/trap.h"
#include "formats/metadata/exif.h"

#define ICC_PREFIX "ICC_PROFILE\0"

enum {
    MAX_SEGMENT_BYTES = UINT16_MAX - 2, /* after its length */
    MAX_JPEG_EXIF_BYTES = MAX_SEGMENT_BYTES - (sizeof EXIF_PREFIX - 1),
    /* Each piece of a profile has a byte for its number and one for their count. */
    MAX_PROFILE_PIECES = UINT8_MAX,
    MAX_JPEG_PROFILE_BYTES = MAX_PROFILE_PIECES * (MAX_SEGMENT_BYTES - (sizeof ICC_PREFIX - 1) - 2),
};

extern const struct metadata_room jpeg_room;

/* Both may spring the codec's trap. The first calls jpeg_read_header(), on a source in memory. */
bool read_jpeg_header(j_decompress_ptr codec, struct metadata *metadata, cuimg_warnings *warnings,
                      cuimg_error *error);
/* Calls jpeg_start_compress(). */
void write_jpeg_header(j_compress_ptr codec, const struct metadata *metadata);
