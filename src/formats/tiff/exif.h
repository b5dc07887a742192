/* EXIF is a TIFF without pixels, and a TIFF holds its tags among its own. */
#pragma once

#include "formats/tiff/builder.h"
#include "formats/tiff/directory.h"

/* Puts the tags that describe the picture into `fields`, and copies the directories of EXIF and GPS
 * that they point to. ImageDescription is left to the caller. */
bool copy_exif(const struct tiff_builder *builder, struct buffer *fields,
               const struct directory *from, cuimg_warnings *warnings, cuimg_error *error);
