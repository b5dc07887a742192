/* EXIF is a TIFF without pixels, and a TIFF holds its tags among its own. */
#pragma once

#include "formats/tiff/builder.h"
#include "formats/tiff/directory.h"

/* Puts the tags that describe the picture into `fields`, and copies the directories of EXIF and GPS
 * that they point to. ImageDescription is left to the caller. An upright orientation says nothing,
 * unless it overrules XMP's. */
bool copy_exif(const struct tiff_builder *builder, struct buffer *fields,
               const struct directory *from, bool has_xmp, cuimg_warnings *warnings,
               cuimg_error *error);
