/* The segments that hold a JPEG's metadata. MPF and JFIF's extension, which hold other pictures,
 * are neither read nor written. */
#pragma once

#include "formats/jpeg/errors.h"
#include "formats/metadata/metadata.h"

extern const struct metadata_room jpeg_room;

/* Calls jpeg_read_header(), on a source in memory, and so may longjmp. */
bool read_jpeg_header(j_decompress_ptr codec, struct metadata *metadata, cuimg_warnings *warnings,
                      cuimg_error *error);
/* Adds what lies between and after the scans, which are the rest of the file. */
bool read_late_metadata(struct bytes scans, struct metadata *metadata, cuimg_warnings *warnings,
                        cuimg_error *error);

/* Calls jpeg_start_compress(), and may longjmp too. */
void write_jpeg_header(j_compress_ptr codec, const struct metadata *metadata);
