/* What a file holds besides its pixels, in no format's own terms. All zero is none.
 *
 * A reader fills the struct with what it finds, unchecked, and calls metadata_finish(). A writer
 * declares its room, and writes whatever metadata_follow() has left. */
#pragma once

#include "cuimg/files.h"
#include "formats/metadata/colour_tags.h"
#include "formats/metadata/edit.h"
#include "formats/metadata/tiff_tags.h"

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

struct exif {
    struct buffer data; /* from the TIFF header on */
    /* Found by metadata_finish(). */
    bool has_position;
    bool has_text;       /* a name, a date or a notice: more than a description of the file */
    bool says_adobe_rgb; /* as cameras do, without a profile */
};

enum { XMP_DIGEST_DIGITS = 32 };

struct xmp {
    struct buffer packet;
    /* What did not fit into the packet, and the digest by which that names it. Between
     * metadata_finish() and metadata_follow() everything is in the packet. */
    struct buffer extension;
    char digest[XMP_DIGEST_DIGITS];
    unsigned roles; /* found by metadata_finish(): a bit for each enum xmp_role in the packet */
};

struct metadata {
    int64_t width, height; /* of the stored pixels */
    int orientation;       /* EXIF's 2 to 8 where they are not upright */
    struct palette palette;
    struct resolution resolution;
    struct jpeg_coding jpeg_coding;
    struct buffer profile;     /* ICC */
    struct buffer png_profile; /* the iCCP chunk that it came in, which saves compressing it */
    struct colour_tags colour_tags;
    bool made_srgb; /* since it was read */
    struct exif exif;
    struct xmp xmp;
    struct buffer iptc;      /* Photoshop's resources; a reader may also give bare IPTC data sets */
    struct buffer more_iptc; /* from a second place in the file, until metadata_finish() */
    struct buffer comments;  /* see comments.h */
    /* What the file has, but no output can. */
    bool has_credentials;   /* C2PA, which sign the file's own bytes */
    bool has_more_pictures; /* by MPF, besides previews */
    bool has_private_tags;  /* of ImageJ or a microscope, in a TIFF */
    struct tiff_tags tiff_tags;
};

/* What a format has a place for. */
struct metadata_room {
    size_t profile, exif, xmp, iptc; /* the most bytes; 0 for no place */
    bool jpeg_coding, xmp_extension, colour_tags, comments, tiff_tags;
    bool gray_as_rgb;     /* so that a profile for gray does not fit */
    bool binary_comments; /* they may hold zeros */
    bool named_comments;  /* each has a keyword, so there is a place for bookkeeping too */
};

struct format;
struct write_options;

/* Kinds of warning. */
#define PROFILE_DROPPED "colour profile left out"
#define ATTACHMENT_DROPPED "attachment left out"
#define DAMAGED_PROFILE "damaged colour description"
#define DAMAGED_EXIF "damaged EXIF"
#define DAMAGED_XMP "damaged XMP"
#define DAMAGED_IPTC "damaged IPTC"
#define DAMAGED_COMMENT "damaged comment"

/* For a reader, after a call failed on the content of `what`: turns the error into a warning of
 * this kind. False if the failure had another cause. */
bool leave_out_damaged(const char *kind, const char *what, cuimg_warnings *warnings,
                       cuimg_error *error);

/* For a reader of a format that can hold several. The first stands. */
bool metadata_add_exif(struct metadata *metadata, struct bytes exif, cuimg_warnings *warnings,
                       cuimg_error *error);
bool metadata_add_xmp(struct metadata *metadata, struct bytes packet, cuimg_warnings *warnings,
                      cuimg_error *error);

/* Leaves out what is damaged, with a warning, and finds the orientation. */
bool metadata_finish(struct metadata *metadata, cuimg_warnings *warnings, cuimg_error *error);

/* Makes the metadata true of the edited picture, and fit to be written in `format`. */
bool metadata_follow(struct metadata *metadata, const struct edit *edit,
                     const struct format *format, const struct write_options *options,
                     cuimg_warnings *warnings, cuimg_error *error);

/* Fills in the orientation, the resolution, and which kinds of metadata there are. */
void metadata_describe(const struct metadata *metadata, cuimg_file_info *info);

/* After a failure `to` holds nothing to free. */
bool metadata_copy(struct metadata *to, const struct metadata *from, cuimg_error *error);

void metadata_free(struct metadata *metadata);
