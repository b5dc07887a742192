/* EXIF, which is a TIFF header and directories of tagged values. Writers often get it wrong, so
 * whatever points outside the data is left out. */
#pragma once

#include "formats/metadata/metadata.h"

/* Stands before the TIFF header in a JPEG, and in some PNGs. A reader may leave it there. */
#define EXIF_PREFIX "Exif\0\0"

/* Sets *orientation if the EXIF gives one. */
bool exif_finish(struct metadata *metadata, double *orientation, cuimg_warnings *warnings,
                 cuimg_error *error);

/* All zero where the EXIF gives none. */
struct resolution exif_resolution(struct bytes exif);

enum { RESOLUTION_EXIF_BYTES = 66 };

/* EXIF that gives just a resolution, in `room`, for a format with no other place for one. Empty if
 * there is none in pixels an inch. */
struct bytes exif_of_resolution(uint8_t room[RESOLUTION_EXIF_BYTES], struct resolution resolution);

/* Makes the tags of the pixel grid true of the edited picture, and erases previews. */
bool exif_follow(struct exif *exif, const struct revision *revision, cuimg_error *error);
