#pragma once

#include "formats/metadata/metadata.h"
#include "formats/tiff/directory.h"

/* Fills in and finishes the metadata of a page whose rows have this shape. */
bool read_tags(struct metadata *metadata, const struct directory *page, struct shape shape,
               cuimg_warnings *warnings, cuimg_error *error);
