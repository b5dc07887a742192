/* What a file holds besides its pixels. All zero is none. */
#pragma once

#include "core/memory.h"
#include "kernels/shared/view.h"

struct palette {
    int count; /* 0 unless the samples are indices into this palette */
    uint8_t rgba[256][4];
};

struct metadata {
    int orientation; /* EXIF's 2 to 8 where the stored pixels are not upright */
    struct palette palette;
};

/* How the steps changed a picture, so that its metadata can follow. */
struct edit {
    bool oriented;           /* the orientation was applied */
    bool transposed;         /* what was horizontal is now vertical */
    double scale_x, scale_y; /* along the result's axes */
    struct layout layout;    /* of the result */
};

struct format;

/* Makes the metadata true of the edited picture, and fit to be written in `format`. `strip` leaves
 * only the palette. Sets *profile_dropped if an ICC profile had to go unasked. */
bool metadata_follow(struct metadata *metadata, const struct edit *edit,
                     const struct format *format, bool strip, bool *profile_dropped,
                     cuimg_error *error);

void metadata_free(struct metadata *metadata);
