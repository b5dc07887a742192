/* EXIF, which is a TIFF header and directories of tagged values. Writers often get it wrong, so
 * whatever points outside the data is passed over. */
#pragma once

#include "formats/metadata/metadata.h"

/* Stands before the TIFF header in a JPEG, and in some PNGs. */
#define EXIF_PREFIX "Exif\0\0"

/* Copies the data into the metadata and reads its orientation, unless the metadata has EXIF
 * already or the data is none. */
bool exif_adopt(struct metadata *metadata, struct bytes data, cuimg_error *error);

/* All zero where the EXIF gives none. */
struct resolution exif_resolution(struct bytes exif);

/* Makes the orientation, size and resolution true of the edited picture, and erases previews. */
bool exif_follow(struct buffer *exif, const struct edit *edit, cuimg_error *error);
