/* XMP, which is RDF in XML. A packet keeps its bytes, but for the properties that must change. */
#pragma once

#include "formats/metadata/metadata.h"

/* Takes the extension into the packet, and sets *orientation if that gives one. */
bool xmp_finish(struct xmp *xmp, double *orientation, cuimg_warnings *warnings, cuimg_error *error);

bool xmp_has_position(const struct xmp *xmp);

/* Whether it has more than previews and a description of the pixel grid. */
bool xmp_matters(const struct xmp *xmp);

/* The packet may still be too large for the room afterwards. */
bool xmp_follow(struct xmp *xmp, const struct revision *revision, const struct metadata_room *room,
                cuimg_error *error);
