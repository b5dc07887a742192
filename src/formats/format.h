/* The table of file formats. */
#pragma once

#include "core/input.h"
#include "core/rows.h"
#include "core/sink.h"
#include "formats/metadata/metadata.h"

struct read_options {
    uint64_t max_pixels;
    bool first_frame;         /* take the still image of an animated PNG */
    bool keep_indices;        /* give a palette image as 8-bit gray indices and metadata.palette */
    bool labels;              /* as in cuimg_load_options */
    cuimg_warnings *warnings; /* or NULL; must outlive the decoder's rows */
};

enum { FAST_COMPRESSION = -1, MAX_ZLIB_LEVEL = 9, DEFAULT_QUALITY = 92, MAX_QUALITY = 100 };

struct write_options {
    int quality;     /* JPEG */
    int compression; /* a zlib level for PNG, or FAST_COMPRESSION */
    bool bilevel;    /* the pixels are 8-bit gray, and only black or white */
    int subsampling; /* this and the rest as in cuimg_save_options */
    bool progressive, keep_quality;
    bool strip, strip_colour, strip_gps;
    bool labels; /* the samples are class numbers, which must stay exact */
};

/* A file whose header has been read and checked. Nothing is decoded, and no memory is taken for
 * pixels, before the first read. */
struct decoder {
    const struct format *format;
    struct row_source *rows;
    struct bytes file;        /* these two last as long as the rows */
    void *state;              /* the format's own, for its device decoder */
    struct metadata metadata; /* owns its memory, so it may outlive the file's bytes */
    int stored_bits;          /* of a sample in the file */
    bool indexed;             /* the file has a palette, whether or not the rows are its indices */
    bool bilevel;             /* it has one bit a pixel, which the rows give as black and white */
    uint64_t held_bytes;      /* that reading will take, where it cannot go a band at a time */
};

struct format {
    const char *name;       /* as --format takes it, which is also the usual extension */
    const char *aliases[3]; /* other extensions; NULL where there are fewer */
    bool keeps_white;       /* holds samples whose white is below the full range */
    bool keeps_palette;
    bool writes_whole; /* so holds all of the result, at up to MAX_CHANNELS bytes a pixel */
    const struct metadata_room *room; /* NULL where it has no place for metadata */
    /* By a file's first SIGNATURE_BYTES. NULL, like open, for a format that is only written. */
    bool (*recognises)(struct bytes start);
    /* Sets all but decoder->format. After a failure too, the caller closes the decoder. */
    bool (*open)(struct decoder *decoder, struct bytes file, const struct read_options *options,
                 struct pool *pool, cuimg_error *error);
    /* Refuses a result that the format cannot hold, naming the step that would fix it. */
    bool (*check)(struct shape shape, const struct write_options *options, cuimg_error *error);
    /* Drains `rows`, whose shape has passed check(). */
    bool (*write)(struct row_source *rows, const struct metadata *metadata,
                  const struct write_options *options, struct sink *sink, struct pool *pool,
                  cuimg_error *error);
    /* Optional, and NULL in a build without CUDA. */
    const struct device_decoder *device_decoder;
    const struct device_encoder *device_encoder;
};

/* By name or extension, without the dot, in any letter case; NULL if cuimg writes no such format.
 */
const struct format *format_named(const char *name);
/* By the extension of a path. */
const struct format *format_of_path(const char *path);
/* The names that format_named() takes, for messages. */
const char *format_names(void);

/* Whether the extension is an image format's, be it one that cuimg lacks. */
bool has_image_extension(const char *path);

enum { SIGNATURE_BYTES = 32 };
/* Whether a file's first SIGNATURE_BYTES are an image's, be it in a format that cuimg lacks. */
bool has_image_signature(struct bytes start);

/* Recognises the file by its content. The input must outlive decoder->rows. After a failure there
 * is nothing to close. */
bool decoder_open(struct decoder *decoder, struct input *input, const struct read_options *options,
                  struct pool *pool, cuimg_error *error);
void decoder_close(struct decoder *decoder);
