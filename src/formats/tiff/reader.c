/* The file is never loaded: each segment is read when its rows are wanted. */
#include "formats/tiff/reader.h"

#include <math.h>
#include <stdatomic.h>
#include <string.h>

#include "core/number.h"
#include "formats/admission.h"
#include "formats/cmyk.h"
#include "formats/samples.h"
#include "formats/tiff/colours.h"
#include "formats/tiff/gather.h"
#include "formats/tiff/pages.h"
#include "formats/tiff/read_tags.h"

enum { SHARE_BYTES = 64 << 10 };

struct tiff_reader {
    struct row_source rows;
    struct tiff_file file;
    struct isolated_page page;
    struct libtiff libtiff; /* owns the lists of segments, and the palette */
    struct tiff_storage storage;
    struct tiff_colours colours;
    struct slab slab;
    float no_data;
    bool must_be_finite;
};

struct conversion {
    const struct tiff_reader *reader;
    struct view band;
    int64_t share_rows;
    atomic_bool not_finite;
};

static void convert_share(void *context, int64_t index, int slot) {
    struct conversion *conversion = context;
    const struct tiff_reader *reader = conversion->reader;
    const struct view *band = &conversion->band;
    const struct layout layout = reader->rows.shape.layout;
    const int64_t first = band->rows.first + index * conversion->share_rows;
    for (int64_t y = first; y < min64(first + conversion->share_rows, band->rows.end); y++) {
        uint8_t *row = view_row(band, y);
        gather_row(&reader->slab, y, reader->no_data, row);
        convert_colours(&reader->colours, row, band->width);
        if (reader->must_be_finite &&
            !are_finite((const float *)row, band->width * layout.channels))
            conversion->not_finite = true;
    }
}

static bool read_rows(struct row_source *source, const struct view *band, cuimg_error *error) {
    struct tiff_reader *reader = (struct tiff_reader *)source;
    struct slab *slab = &reader->slab;
    for (int64_t y = band->rows.first; y < band->rows.end;) {
        if (y == slab->rows.end && !slab_advance(slab, error))
            return false;
        const struct row_range rows = make_rows(y, min64(band->rows.end, slab->rows.end));
        struct conversion conversion = {reader, view_band(band, rows),
                                        ceil_div(SHARE_BYTES, row_bytes(source->shape)), false};
        pool_for(slab->pool, ceil_div(row_count(rows), conversion.share_rows), convert_share,
                 &conversion);
        if (conversion.not_finite)
            return fail(error, CUIMG_ERROR_UNSUPPORTED,
                        "the TIFF holds NaN or infinity, which can only be copied, cropped, "
                        "flipped or turned");
        y = rows.end;
    }
    return true;
}

static void close_rows(struct row_source *source) {
    struct tiff_reader *reader = (struct tiff_reader *)source;
    slab_free(&reader->slab);
    free(reader->colours.ycbcr);
    libtiff_close(&reader->libtiff);
    buffer_free(&reader->page.directory);
    free(reader);
}

/* GDAL leaves out the segments that hold nothing but its value for no data. */
static bool find_no_data(struct tiff_reader *reader, const struct directory *page,
                         cuimg_warnings *warnings, cuimg_error *error) {
    char text[64];
    if (!read_text_start(page, GDAL_NO_DATA, text, sizeof text, error))
        return false;
    double value;
    if (!parse_number(text, &value))
        value = strcmp(text, "nan") == 0 ? NAN : 0;
    if (reader->storage.is_float || (value >= 0 && value <= reader->colours.stored.white))
        reader->no_data = (float)value;
    warning_add(warnings, "sparse TIFF", "the file leaves some of its %s out, which are read as %g",
                reader->storage.tiled ? "tiles" : "strips", reader->no_data);
    return true;
}

static bool plan_floats(struct tiff_reader *reader, struct decoder *decoder,
                        const struct read_options *options, cuimg_error *error) {
    struct tiff_storage *storage = &reader->storage;
    const bool as_stored = !storage->sparse && !reader->colours.inverted &&
                           !reader->colours.premultiplied && decoder->metadata.orientation == 0;
    decoder->float64 = storage->keeps_float64 = storage->bits == 64 && options->keep_float64;
    reader->must_be_finite = storage->is_float && !options->keep_non_finite && !decoder->float64;
    if (decoder->float64)
        reader->rows.shape.width *= 2;
    else if (storage->bits == 64 && options->reading != READ_HEADER)
        warning_add(options->warnings, "float64 rounded", "float64 is rounded to float32");
    return !decoder->float64 || as_stored ||
           fail(error, CUIMG_ERROR_UNSUPPORTED,
                "cuimg cannot keep the float64 of a TIFF that is turned, inverted, premultiplied "
                "or sparse; copy it first, which rounds it");
}

static bool describe_page(struct tiff_reader *reader, struct decoder *decoder,
                          const struct directory *page, const struct read_options *options,
                          cuimg_error *error) {
    const struct tiff_storage *storage = &reader->storage;
    struct metadata *metadata = &decoder->metadata;
    if (!isolated_page_create(&reader->page, page, error) ||
        !libtiff_open(&reader->libtiff, &reader->page, error) ||
        !describe_storage(&reader->storage, &reader->libtiff, page, options->max_pixels,
                          options->warnings, error) ||
        !plan_colours(&reader->colours, &metadata->palette, storage, reader->libtiff.tiff, options,
                      error))
        return false;
    reader->rows.shape = (struct shape){storage->width, storage->height, reader->colours.layout};
    metadata->tiff_tags.layout = reader->colours.layout;
    metadata->tiff_tags.layout.channels = storage->samples;
    metadata->tiff_tags.planar = storage->planes > 1;
    metadata->tiff_tags.more_pages = decoder->next_page != 0;
    decoder->stored_bits = storage->bits;
    decoder->indexed = storage->photometric == PHOTOMETRIC_PALETTE;
    decoder->bilevel = storage->bits == 1 && storage->samples == 1 &&
                       (decoder->indexed ? metadata->palette.count > 0 : !options->labels);
    return (!storage->sparse || find_no_data(reader, page, options->warnings, error)) &&
           read_tags(metadata, page, reader->rows.shape, options->warnings, error);
}

bool open_tiff(struct decoder *decoder, struct input *input, const struct read_options *options,
               struct pool *pool, cuimg_error *error) {
    struct tiff_reader *reader = allocate(1, sizeof *reader, error);
    if (!reader)
        return false;
    *reader = (struct tiff_reader){.rows = {.read = read_rows, .close = close_rows}};
    decoder->rows = &reader->rows;
    struct directory page = {0};
    const bool ok = tiff_file_open(&reader->file, input, error) &&
                    open_page(&page, &decoder->next_page, &reader->file, options, error) &&
                    check_pages(decoder, options, error) &&
                    describe_page(reader, decoder, &page, options, error);
    directory_free(&page);
    if (!ok || !plan_floats(reader, decoder, options, error))
        return false;
    reader->slab = plan_slab(&reader->page, &reader->storage, pool);
    decoder->held_bytes = slab_bytes(&reader->slab);
    return admit(decoder, reader->rows.shape, input->loaded.size, options, error) &&
           (reader->storage.photometric != PHOTOMETRIC_SEPARATED ||
            read_cmyk_as_rgb(decoder, options, pool, error));
}
