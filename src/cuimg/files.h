/* Loading, describing and saving files. Part of cuimg.h. */
#ifndef CUIMG_FILES_H
#define CUIMG_FILES_H

#include "context.h"
#include "images.h"

CUIMG_BEGIN

typedef struct cuimg_load_options {
    bool no_orient;   /* do not turn the picture upright by its EXIF orientation */
    bool first_frame; /* take the first of several images; such a file is otherwise refused */
    /* Samples are class numbers: a palette gives its indices, and gray of under 8 bits its own
     * counts. Steps then resample by nearest pixel, and refuse to mix values. */
    bool labels;
    cuimg_warnings *warnings; /* receives them, unless NULL */
    /* NaN and infinities are kept, and float64 stays CUIMG_F64, for comparing. A filter still
     * rounds float64, and passes the others only through steps that move pixels. */
    bool exact;
    const char *name; /* of a file in memory, or NULL: only its extension tells a TGA */
    /* To take the pages of a TIFF or PNM file one by one, other than in a runner or a loader:
     * CUIMG_FIRST_PAGE, and then each next_page. These are places, and not the pages' numbers. */
    uint64_t page;
} cuimg_load_options;

enum { CUIMG_FIRST_PAGE = 1 };

/* Reads PNG, JPEG, TIFF, WebP, GIF, BMP, PNM or NPY by content, and TGA by its extension. A palette
 * becomes RGB or RGBA, and CMYK sRGB. Damage that can mean wrong pixels is an error, and other
 * damage a warning. */
CUIMG_CHECKED bool cuimg_load(cuimg_context *context, const char *path,
                              const cuimg_load_options *options, cuimg_image *image,
                              cuimg_error *error);
CUIMG_CHECKED bool cuimg_load_memory(cuimg_context *context, const void *data, size_t size,
                                     const cuimg_load_options *options, cuimg_image *image,
                                     cuimg_error *error);

typedef struct cuimg_file_info {
    const char *format;  /* a constant, as cuimg_save_options takes it */
    cuimg_shape shape;   /* of the pixels as they are stored, before any turning */
    int stored_bits;     /* of a sample or a palette index in the file */
    int orientation;     /* EXIF's 1 to 8; 1 is upright */
    double dpi_x, dpi_y; /* 0 where the file gives none */
    bool is_cmyk;        /* in the file; it is read as RGB */
    bool has_palette, has_profile, has_exif, has_xmp, has_iptc, has_gps;
    bool has_colour_chunks;  /* of a PNG: sRGB, gAMA, cHRM, cICP, mDCV or cLLI */
    bool has_text;           /* a PNG's text chunks, or the comments of another format */
    uint64_t decoding_bytes; /* the memory that loading takes, besides the image's own */
    uint64_t next_page;      /* for cuimg_load_options.page; 0 after the last */
} cuimg_file_info;

/* Describes a file from its header. With `check` it also decodes the pixels, a band at a time, and
 * fails as loading would. */
CUIMG_CHECKED bool cuimg_inspect(cuimg_context *context, const char *path,
                                 const cuimg_load_options *options, bool check,
                                 cuimg_file_info *info, cuimg_error *error);
CUIMG_CHECKED bool cuimg_inspect_memory(cuimg_context *context, const void *data, size_t size,
                                        const cuimg_load_options *options, bool check,
                                        cuimg_file_info *info, cuimg_error *error);

typedef struct cuimg_save_options {
    const char *format; /* an extension, such as "png"; by default that of the path */
    bool overwrite;     /* replace a file that exists and is not empty */
    bool strip;         /* write no metadata, but for a description of colours that are not sRGB */
    int quality;        /* of a JPEG or a lossy WebP, 1 to 100; 92 by default */
    bool use_zlib;      /* for a PNG, in place of the fast encoder */
    int zlib_level;     /* 0 to 9 */
    /* Unless NULL, is set to whether a colour profile was left out that did not fit the result. */
    bool *profile_dropped;
    cuimg_warnings *warnings; /* receives them, unless NULL */

    bool strip_colour; /* write no description of the colours either */
    bool strip_gps;    /* leave the position out of EXIF and XMP */
    int subsampling;   /* of a JPEG's colour, 420 or 444; by default 444 from quality 95 on */
    bool progressive;  /* of a JPEG */
    bool keep_quality; /* from JPEG to JPEG: take the input's own tables and sampling */
    bool lossless;     /* of a WebP, which then keeps the colours of transparent pixels too */
} cuimg_save_options;

/* Writes PNG, JPEG, TIFF, WebP, PNM, NPY, BMP or TGA. The file appears whole or not at all. A
 * format that cannot hold the image is refused with the step that would make it fit. A setting that
 * it does not use is a warning. */
CUIMG_CHECKED bool cuimg_save(cuimg_context *context, const cuimg_image *image, const char *path,
                              const cuimg_save_options *options, cuimg_error *error);
/* Needs options->format. Release *data with free(). */
CUIMG_CHECKED bool cuimg_save_memory(cuimg_context *context, const cuimg_image *image,
                                     const cuimg_save_options *options, void **data, size_t *size,
                                     cuimg_error *error);

CUIMG_END

#endif
