/* How a picture's colours are meant. The first of these that it has decides, as in PNG: cICP, a
 * profile, sRGB, gAMA and cHRM. Without any, EXIF may say Adobe RGB; otherwise it is sRGB. */
#pragma once

#include "formats/metadata/metadata.h"

void colour_finish(struct metadata *metadata, cuimg_warnings *warnings);

/* Fills the empty `profile` with the description as an ICC profile: the file's own, or one made for
 * gray or RGB samples. It stays empty for sRGB without a profile. Fails with
 * CUIMG_ERROR_UNSUPPORTED where none can be made, as for HDR. The caller frees it in any case. */
bool colour_profile(const struct metadata *metadata, bool gray, struct buffer *profile,
                    cuimg_error *error);

/* Leaves the picture untagged. What EXIF and XMP say of its colours goes in metadata_follow(). */
void colour_made_srgb(struct metadata *metadata);

/* Comes after it is settled whether EXIF is written. */
bool colour_follow(struct metadata *metadata, struct layout layout,
                   const struct metadata_room *room, const struct write_options *options,
                   cuimg_warnings *warnings, cuimg_error *error);
