#include "formats/format.h"

#include <strings.h>

#include "formats/bmp/bmp.h"
#include "formats/bytes.h"
#include "formats/foreign.h"
#include "formats/gif/gif.h"
#include "formats/jpeg/jpeg.h"
#include "formats/npy/npy.h"
#include "formats/png/png.h"
#include "formats/pnm/pnm.h"
#include "formats/tga/tga.h"
#include "formats/tiff/tiff.h"
#include "formats/webp/webp.h"

static const struct format *const FORMATS[] = {
    &png_format, &jpeg_format, &tiff_format, &pnm_format,  &pbm_format, &pgm_format, &ppm_format,
    &npy_format, &bmp_format,  &tga_format,  &webp_format, &gif_format, NULL,
};

const char *format_names(void) {
    return "png, jpg, tif, pnm, pbm, pgm, ppm, npy, bmp, tga, webp";
}

static bool is_named(const struct format *format, const char *name) {
    for (size_t i = 0; i < COUNT_OF(format->aliases) && format->aliases[i]; i++)
        if (strcasecmp(name, format->aliases[i]) == 0)
            return true;
    return strcasecmp(name, format->name) == 0;
}

static const struct format *find_format(const char *name) {
    for (size_t i = 0; FORMATS[i]; i++)
        if (is_named(FORMATS[i], name))
            return FORMATS[i];
    return NULL;
}

const struct format *format_named(const char *name) {
    const struct format *format = find_format(name);
    return format && format->write ? format : NULL;
}

static const char *extension_of(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot && !strchr(dot, '/') ? dot + 1 : "";
}

const struct format *format_of_path(const char *path) {
    return format_named(extension_of(path));
}

const struct format *replacement_format(const char *path) {
    const struct format *format = find_format(extension_of(path));
    return format && !format->write ? &png_format : NULL;
}

bool has_image_extension(const char *path) {
    return find_format(extension_of(path)) || is_foreign_extension(extension_of(path));
}

static const struct format *format_of_content(struct bytes file) {
    const struct bytes start = {file.data, (size_t)min64((int64_t)file.size, SIGNATURE_BYTES)};
    for (size_t i = 0; FORMATS[i]; i++)
        if (FORMATS[i]->recognises && FORMATS[i]->recognises(start))
            return FORMATS[i];
    return NULL;
}

bool has_image_signature(struct bytes start) {
    return format_of_content(start) || foreign_format(start);
}

static bool refuse_content(struct bytes file, cuimg_error *error) {
    static const char readable[] = "PNG, JPEG, TIFF, WebP, GIF, BMP, TGA, PNM and NPY";
    const char *foreign = foreign_format(file);
    if (foreign && format_named(foreign) == &tga_format)
        error_set(error, CUIMG_ERROR_UNSUPPORTED,
                  "this looks like a TGA, which cuimg reads only under a name that ends in .tga");
    else if (foreign)
        error_set(error, CUIMG_ERROR_UNSUPPORTED, "cuimg cannot read %s files, only %s", foreign,
                  readable);
    else if (file.size == 0)
        error_set(error, CUIMG_ERROR_CORRUPT, "the file is empty");
    else
        error_set(error, CUIMG_ERROR_CORRUPT, "not an image; cuimg reads %s", readable);
    error->remedy = CUIMG_REMEDY_OTHER_READER;
    return false;
}

static const struct format *format_of_input(const struct input *input) {
    const struct format *format = format_of_content(input->loaded);
    if (format || !input->name || input->size == 0)
        return format;
    format = find_format(extension_of(input->name));
    return format && format->open && !format->recognises ? format : NULL;
}

bool load_pipe(struct input *input, const struct read_options *options, cuimg_error *error) {
    if (!input_is_long_pipe(input))
        return true;
    struct input start = input_of_memory(input->loaded);
    start.name = input->name;
    struct decoder decoder = {.format = format_of_input(&start)};
    if (!decoder.format)
        return refuse_content(start.loaded, error);
    const struct read_options header = {.max_pixels = options->max_pixels, .reading = READ_HEADER};
    cuimg_error verdict = {0};
    const bool opens = decoder.format->open(&decoder, &start, &header, NULL, &verdict);
    decoder_close(&decoder);
    /* Any other fault may be only that the rest is missing. */
    if (opens || verdict.status != CUIMG_ERROR_LIMIT)
        return input_load(input, error);
    *error = verdict;
    return false;
}

const struct format *default_output_format(const struct input *input) {
    const struct format *format = format_of_input(input);
    return format && format->write ? format : &png_format;
}

bool decoder_open(struct decoder *decoder, struct input *input, const struct read_options *options,
                  struct pool *pool, cuimg_error *error) {
    input->pool = pool;
    if (!load_pipe(input, options, error))
        return false;
    const struct format *format = format_of_input(input);
    if (!format)
        return refuse_content(input->loaded, error);
    do {
        *decoder = (struct decoder){.format = format};
        if (format->open(decoder, input, options, pool, error)) {
            decoder->file = input->loaded;
            return true;
        }
        decoder_close(decoder);
    } while (decoder->header_cut && !input_is_loaded(input) && input_load_more(input, error));
    return false;
}

void decoder_close(struct decoder *decoder) {
    rows_close(decoder->rows);
    decoder->rows = NULL;
    metadata_free(&decoder->metadata);
}
