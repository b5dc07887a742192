/* What only a TIFF has a place for: GeoTIFF's and GDAL's tags, and the description in which ImageJ,
 * OME or tifffile says how the pages form a stack. */
#pragma once

#include "formats/metadata/edit.h"

#define DAMAGED_GEOTIFF "damaged GeoTIFF"

enum { GDAL_NO_DATA = 42113 };

struct tiff_tags {
    struct buffer values; /* little-endian, each after its tag and size */
    struct layout layout; /* of the samples that they speak of */
    bool planar;          /* they were stored a channel at a time */
    bool more_pages;      /* follow theirs in the input */
};

/* Ends with a tag of 0. */
extern const struct tiff_tag_type { int tag, type; } GEOTIFF_TAGS[];

/* For an ImageDescription. */
bool describes_stack(struct bytes description);

/* Passes over an empty value. */
bool tiff_tag_add(struct tiff_tags *tags, int tag, struct bytes value, cuimg_error *error);
/* Empty if there is none. */
struct bytes tiff_tag_value(const struct tiff_tags *tags, int tag);

bool has_geotiff(const struct tiff_tags *tags);
bool tiff_tags_have_position(const struct tiff_tags *tags);
/* Whether they say more than the size of the picture. */
bool tiff_tags_matter(const struct tiff_tags *tags);

/* Makes them true of the edited picture, and leaves out, with a warning, those that cannot be.
 * `more_pages` is true of the output. */
bool tiff_tags_follow(struct tiff_tags *tags, const struct revision *revision, bool more_pages,
                      cuimg_error *error);
