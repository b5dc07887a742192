/* What a file holds besides its pixels. All zero is none. */
#pragma once

#include "core/memory.h"
#include "kernels/shared/view.h"

enum { MAX_PALETTE_COLOURS = 256 };

struct palette {
    int count;       /* 0 unless the samples are indices into this palette */
    int alpha_count; /* how many entries, from the first, came with an alpha */
    uint8_t rgba[MAX_PALETTE_COLOURS][4];
};

#define METRES_PER_INCH 0.0254
#define METRES_PER_CENTIMETRE 0.01

struct resolution {
    double x, y;     /* pixels a metre; 0 where the file gives none */
    bool ratio_only; /* x and y have no unit, and give just the shape of a pixel */
};

struct metadata {
    int orientation; /* EXIF's 2 to 8 where the stored pixels are not upright */
    struct palette palette;
    struct resolution resolution;
    struct buffer profile; /* ICC */
    struct buffer exif;    /* from the TIFF header on */
    /* Whole chunks, which only a PNG can take over. */
    struct buffer png_profile; /* iCCP: `profile` again, named and compressed */
    struct buffer png_colour;  /* sRGB, gAMA, cHRM, cICP */
    struct buffer png_text;    /* tEXt, zTXt, iTXt */
};

/* How the steps changed a picture, so that its metadata can follow. */
struct edit {
    bool oriented;           /* the orientation was applied */
    bool transposed;         /* what was horizontal is now vertical */
    double scale_x, scale_y; /* along the result's axes */
    struct layout layout;    /* of the result */
    int64_t width, height;   /* likewise */
};

struct format;

/* Makes the metadata true of the edited picture, and fit to be written in `format`. `strip` leaves
 * only the palette. Sets *profile_dropped if an ICC profile had to go unasked. */
bool metadata_follow(struct metadata *metadata, const struct edit *edit,
                     const struct format *format, bool strip, bool *profile_dropped,
                     cuimg_error *error);

/* After a failure `to` holds nothing to free. */
bool metadata_copy(struct metadata *to, const struct metadata *from, cuimg_error *error);

void metadata_free(struct metadata *metadata);
