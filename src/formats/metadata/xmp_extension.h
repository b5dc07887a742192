/* Extended XMP: a second document for the properties that a JPEG's one segment has no room for.
 * The packet names it by its MD5 digest. */
#pragma once

#include "formats/metadata/metadata.h"
#include "formats/metadata/xmp_index.h"

/* Adds the extension's properties to the packet, of which `index` is. Fails with
 * CUIMG_ERROR_CORRUPT, and changes nothing, if it is missing, damaged or another packet's. */
bool xmp_join(struct xmp *xmp, const struct xmp_index *index, cuimg_error *error);

/* Brings the packet down to `room` bytes, if that can be done: first its padding goes, and then its
 * largest properties move to the extension. */
bool xmp_split(struct xmp *xmp, size_t room, cuimg_error *error);
