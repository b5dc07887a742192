/* What a file holds besides its pixels. All zero is none. */
#pragma once

#include "core/memory.h"
#include "core/transform.h"
#include "cuimg/files.h"
#include "kernels/common/view.h"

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

/* How a JPEG was coded, so that it can be coded in the same way again. */
struct jpeg_coding {
    int component_count; /* 1 for gray, 3 for YCbCr, and otherwise 0 */
    struct {
        int h_sampling, v_sampling;
        uint16_t quantisers[64]; /* row by row */
    } components[3];
};

struct metadata {
    int orientation; /* EXIF's 2 to 8 where the stored pixels are not upright */
    struct palette palette;
    struct resolution resolution;
    struct jpeg_coding jpeg_coding;
    struct buffer profile; /* ICC */
    struct buffer exif;    /* from the TIFF header on */
    /* Whole chunks, which only a PNG can take over. */
    struct buffer png_profile; /* iCCP: `profile` again, named and compressed */
    struct buffer png_colour;  /* sRGB, gAMA, cHRM, cICP */
    struct buffer png_text;    /* tEXt, zTXt, iTXt */
};

/* How the steps changed a picture, so that its metadata can follow. */
struct edit {
    bool oriented;              /* the orientation was applied */
    bool transposed;            /* what was horizontal is now vertical */
    double scale_x, scale_y;    /* along the result's axes */
    struct transform transform; /* from the pixels as they were stored */
    struct layout layout;       /* of the result */
    int64_t width, height;      /* likewise */
};

/* The most bytes of each kind that a format can hold; 0 where it has no place for that kind. */
struct metadata_room {
    size_t profile, exif;
};

/* A reader's last call: settles what one kind of metadata says about another. */
bool metadata_finish(struct metadata *metadata, cuimg_warnings *warnings, cuimg_error *error);

struct format;
struct write_options;

/* The kind of warning for a colour profile that does not fit the result. */
#define PROFILE_DROPPED "colour profile left out"

/* Makes the metadata true of the edited picture, and fit to be written in `format`. */
bool metadata_follow(struct metadata *metadata, const struct edit *edit,
                     const struct format *format, const struct write_options *options,
                     cuimg_warnings *warnings, cuimg_error *error);

/* Fills in the orientation, the resolution, and which kinds of metadata there are. */
void metadata_describe(const struct metadata *metadata, cuimg_file_info *info);

/* After a failure `to` holds nothing to free. */
bool metadata_copy(struct metadata *to, const struct metadata *from, cuimg_error *error);

void metadata_free(struct metadata *metadata);
