/* The segments that hold a JPEG's metadata. MPF and JFIF's extension, which hold other pictures,
 * are neither read nor written. */
#pragma once

#include "formats/jpeg/trap.h"
#include "formats/metadata/metadata.h"

extern const struct metadata_room jpeg_room;

/* Both may spring the codec's trap. The first calls jpeg_read_header(), on a source in memory. */
bool read_jpeg_header(j_decompress_ptr codec, struct metadata *metadata, cuimg_warnings *warnings,
                      cuimg_error *error);
/* Calls jpeg_start_compress(). */
void write_jpeg_header(j_compress_ptr codec, const struct metadata *metadata);
