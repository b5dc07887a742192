/* The table of file formats. */
#pragma once

#include "core/input.h"
#include "core/rows.h"
#include "core/sink.h"
#include "formats/metadata/metadata.h"

/* What the caller will do with a decoder. */
enum reading {
    READ_BANDS,  /* take the rows, and keep only some at a time */
    READ_IMAGE,  /* keep them all, so that the image must fit in memory too */
    READ_HEADER, /* take no rows: the file is loaded only as far as its description needs */
};

struct read_options {
    uint64_t max_pixels;
    bool first_frame;  /* take the first of several images, or an animation's still one */
    bool keep_indices; /* give a palette image as 8-bit gray indices and metadata.palette */
    /* Pass a TIFF's NaN and infinities on, as maps hold them for missing data. No step can compute
     * with them, so they are otherwise refused. */
    bool keep_non_finite;
    bool keep_float64;        /* for comparing; see decoder.float64 */
    bool labels;              /* as in cuimg_load_options */
    cuimg_warnings *warnings; /* or NULL; must outlive the decoder's rows */
    bool pages;               /* the caller follows decoder->next_page, so takes several images */
    uint64_t page;            /* 0 for the first, and else the next_page of the one before */
    enum reading reading;
    /* Optional. Hears of the bytes that the file and its decoding will take, once the header has
     * passed and before the rest is loaded. It may wait until there is room. */
    void (*claim)(void *context, uint64_t bytes);
    void *claim_context;
};

enum { FAST_COMPRESSION = -1, MAX_ZLIB_LEVEL = 9, DEFAULT_QUALITY = 92, MAX_QUALITY = 100 };

/* What a writer keeps from one page of a file to the next. It starts as zeros, and whoever made it
 * frees the buffer after the last page or a failure. */
struct written_pages {
    uint64_t size; /* of the file so far */
    struct buffer directories;
};

struct write_options {
    int quality;        /* JPEG and WebP */
    bool quality_given; /* rather than the default */
    int compression;    /* a zlib level for PNG, or FAST_COMPRESSION */
    bool bilevel;       /* the pixels are 8-bit gray, and only black or white, or indices 0 and 1 */
    int subsampling;    /* this and the rest as in cuimg_save_options */
    bool progressive, keep_quality;
    bool strip, strip_colour, strip_gps;
    bool labels;          /* the samples are class numbers, which must stay exact */
    bool keep_non_finite; /* they are the input's own, and no overflow */
    bool lossless;        /* WebP */
    /* For a format that holds_pages, whose write() is then called once a page with the same sink.
     * NULL for a file of one page. */
    struct written_pages *pages;
    bool more_pages; /* follow this one */
    /* Unless NULL, an earlier page may still be being written. Neither `pages` nor a sink that they
     * share may be touched until this has succeeded. */
    bool (*await_turn)(void *context, cuimg_error *error);
    void *turn_context;
};

/* A file whose header has been read and checked. Nothing is decoded, and no memory is taken for
 * pixels, before the first read. */
struct decoder {
    const struct format *format;
    struct row_source *rows;
    struct bytes file;        /* what is loaded; this and the next last as long as the rows */
    void *state;              /* the format's own, for its device decoder */
    struct metadata metadata; /* owns its memory, so it may outlive the file's bytes */
    int stored_bits;          /* of a sample in the file */
    bool indexed;             /* the file has a palette, whether or not the rows are its indices */
    /* It has one bit a pixel, which the rows give as black and white, or as indices into
     * metadata.palette. */
    bool bilevel;
    bool float64;        /* the rows hold such samples, as floats that seem twice as many a row */
    bool cmyk;           /* in the file; the rows are RGB */
    bool profile_spent;  /* the file has a profile for its inks, which metadata lacks */
    uint64_t held_bytes; /* that reading will take, where it cannot go a band at a time */
    uint64_t next_page;  /* where the file's next image lies; 0 if there is none */
    bool header_cut;     /* opening failed since the header goes on past what is loaded */
};

struct format {
    const char *name;       /* as --format takes it, which is also the usual extension */
    const char *aliases[3]; /* other extensions; NULL where there are fewer */
    bool keeps_white;       /* holds samples whose white is below the full range */
    bool keeps_palette;
    bool has_pages;   /* its reader follows next_page */
    bool holds_pages; /* its writer keeps them in one file */

    const struct metadata_room *room; /* NULL where it has no place for metadata */
    /* By a file's first SIGNATURE_BYTES. NULL for a format without a signature, which is known by
     * the extension of input->name if it has an open(). */
    bool (*recognises)(struct bytes start);
    /* Sets all but decoder->format and ->file. Judges the header by what is loaded, and only then
     * calls load_rest() or admit(). After a failure too, the caller closes the decoder. */
    bool (*open)(struct decoder *decoder, struct input *input, const struct read_options *options,
                 struct pool *pool, cuimg_error *error);
    /* Refuses a result that the format cannot hold, naming the step that would fix it. */
    bool (*check)(struct shape shape, const struct write_options *options, cuimg_error *error);
    /* Drains `rows`, whose shape has passed check(). Both are NULL if the format is only read. */
    bool (*write)(struct row_source *rows, const struct metadata *metadata,
                  const struct write_options *options, struct sink *sink, struct pool *pool,
                  cuimg_error *error);
    /* Optional: the memory that write() takes, where it cannot go a band at a time. */
    uint64_t (*encoding_bytes)(struct shape shape, const struct write_options *options);
    /* Optional, and NULL in a build without CUDA. */
    const struct device_decoder *device_decoder;
    const struct device_encoder *device_encoder;
};

/* By name or extension, without the dot, in any letter case; NULL if cuimg writes no such format.
 */
const struct format *format_named(const char *name);
/* Likewise, by the extension of a path. */
const struct format *format_of_path(const char *path);
/* What a file is written as where no format is chosen: its own, or PNG if that is only read. */
const struct format *default_output_format(const struct input *input);
/* That format, if the path's extension is of one that is only read; else NULL. */
const struct format *replacement_format(const char *path);
/* The names that format_named() takes, for messages. */
const char *format_names(void);

/* Whether the extension is an image format's, be it one that cuimg lacks. */
bool has_image_extension(const char *path);

enum { SIGNATURE_BYTES = 32 };
/* Whether a file's first SIGNATURE_BYTES are an image's, be it in a format that cuimg lacks. */
bool has_image_signature(struct bytes start);

/* Loads the rest of a long pipe, unless its start shows that it is no image or is over a limit. Any
 * other input is left as it is. */
bool load_pipe(struct input *input, const struct read_options *options, cuimg_error *error);

/* Recognises the file by its content, or else by its name, and loads it if its header passes. The
 * input must stay open, and what is loaded in place, while decoder->rows lives. After a failure
 * there is nothing to close. */
bool decoder_open(struct decoder *decoder, struct input *input, const struct read_options *options,
                  struct pool *pool, cuimg_error *error);
void decoder_close(struct decoder *decoder);
