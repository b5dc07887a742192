#include "formats/npy/npy.h"

#include <inttypes.h>
#include <math.h>

#include "core/vectorise.h"
#include "formats/admission.h"
#include "formats/bytes.h"
#include "formats/npy/header.h"
#include "formats/raster.h"
#include "formats/refusals.h"
#include "formats/samples.h"

/* Columns of an array in Fortran order that are gathered at once: few enough to stay in cache. */
enum { TILE_COLUMNS = 64 };

struct npy_reader {
    struct row_source rows;
    struct npy_array array;
    int64_t width;   /* of the array, which float64 that is kept makes less than the rows' */
    int sample_size; /* in the rows: the item's, unless float64 is rounded */
    bool must_be_finite;
};

/* Makes native samples of `count` items. The steps between them are in items and in samples.
 * False if a finite float64 is too large to be rounded. */
SPECIALISED bool convert_items(uint8_t *restrict to, int64_t to_step, const uint8_t *restrict from,
                               int64_t from_step, int64_t count, int size, int sample_size,
                               bool big_endian) {
    bool overflow = false;
    for (int64_t i = 0; i < count; i++) {
        union {
            uint64_t bits;
            double wide;
            float narrow;
        } item = {0};
        memcpy(&item, from + i * from_step * size, (size_t)size);
        if (big_endian)
            item.bits = __builtin_bswap64(item.bits) >> (64 - 8 * size);
        if (sample_size < size) {
            const double wide = item.wide;
            item.narrow = (float)wide;
            overflow |= isinf(item.narrow) && !isinf(wide);
        }
        memcpy(to + i * to_step * sample_size, &item, (size_t)sample_size);
    }
    return !overflow;
}

static bool convert(const struct npy_reader *reader, uint8_t *to, int64_t to_step, int64_t first,
                    int64_t from_step, int64_t count) {
    const struct npy_array *array = &reader->array;
    const uint8_t *from = array->data.data + first * array->item_size;
    if (array->item_size == 1)
        return convert_items(to, to_step, from, from_step, count, 1, 1, false);
    if (array->item_size == 2)
        return convert_items(to, to_step, from, from_step, count, 2, 2, array->big_endian);
    if (array->item_size == 4)
        return convert_items(to, to_step, from, from_step, count, 4, 4, array->big_endian);
    if (reader->sample_size == 4)
        return convert_items(to, to_step, from, from_step, count, 8, 4, array->big_endian);
    return convert_items(to, to_step, from, from_step, count, 8, 8, array->big_endian);
}

static bool gather_fortran_order(const struct npy_reader *reader, const struct view *band) {
    const int channels = reader->rows.shape.layout.channels;
    bool fits = true;
    for (int c = 0; c < channels; c++)
        for (int64_t x = 0; x < reader->width; x += TILE_COLUMNS)
            for (int64_t y = band->rows.first; y < band->rows.end; y++)
                fits &=
                    convert(reader, view_row(band, y) + (x * channels + c) * reader->sample_size,
                            channels, (c * reader->width + x) * band->height + y, band->height,
                            min64(TILE_COLUMNS, reader->width - x));
    return fits;
}

/* Whether the file's bytes are the image's. */
static bool is_native(const struct npy_reader *reader) {
    const struct npy_array *array = &reader->array;
    return !array->fortran_order && !array->big_endian && array->item_size == reader->sample_size;
}

static bool read_rows(struct row_source *source, const struct view *band, cuimg_error *error) {
    const struct npy_reader *reader = (struct npy_reader *)source;
    const struct npy_array *array = &reader->array;
    const int64_t count = reader->width * source->shape.layout.channels;
    const int64_t size = row_bytes(source->shape);
    bool fits = !array->fortran_order || gather_fortran_order(reader, band);
    for (int64_t y = band->rows.first; y < band->rows.end; y++) {
        uint8_t *row = view_row(band, y);
        if (is_native(reader))
            memcpy(row, array->data.data + y * size, (size_t)size);
        else if (!array->fortran_order)
            fits &= convert(reader, row, 1, y * count, 1, count);
        if (reader->must_be_finite && !are_finite((const float *)row, count))
            return fail(error, CUIMG_ERROR_CORRUPT,
                        "row %" PRId64 " has a sample that is not a finite float32", y);
    }
    return fits || fail(error, CUIMG_ERROR_UNSUPPORTED,
                        "a float64 sample is so large that it is not a finite float32");
}

static bool find_type(const struct npy_array *array, enum sample_type *type, cuimg_error *error) {
    const int size = array->item_size;
    *type = array->kind == 'f' ? SAMPLE_F32 : size == 1 ? SAMPLE_U8 : SAMPLE_U16;
    if ((array->kind == 'u' && size <= 2) || (array->kind == 'f' && (size == 4 || size == 8)))
        return true;
    const char *name = array->kind == 'u'   ? "uint"
                       : array->kind == 'i' ? "int"
                       : array->kind == 'f' ? "float"
                       : array->kind == 'c' ? "complex"
                                            : "bool";
    return fail(error, CUIMG_ERROR_UNSUPPORTED,
                "an NPY image is uint8, uint16, float32 or float64, not %s%.0d", name,
                array->kind == 'b' ? 0 : 8 * size);
}

static bool find_shape(const struct npy_array *array, struct shape *shape, cuimg_error *error) {
    if (array->rank != 2 && array->rank != 3)
        return fail(error, CUIMG_ERROR_UNSUPPORTED,
                    "an NPY image is HxW or HxWxC, but this array is %d-dimensional", array->rank);
    const int64_t channels = array->rank == 3 ? array->sides[2] : 1;
    if (channels < 1 || channels > MAX_CHANNELS)
        return fail(error, CUIMG_ERROR_UNSUPPORTED,
                    "an NPY image is HxWxC with 1 to 4 channels, not %" PRId64 "x%" PRId64
                    "x%" PRId64,
                    array->sides[0], array->sides[1], channels);
    enum sample_type type;
    if (!find_type(array, &type, error))
        return false;
    *shape = (struct shape){array->sides[1], array->sides[0], make_layout((int)channels, type)};
    return true;
}

static struct row_source *array_rows(struct decoder *decoder, struct npy_array array,
                                     struct shape shape, const struct read_options *options,
                                     cuimg_error *error) {
    struct npy_reader reader = {
        .rows = {.shape = shape, .read = read_rows, .close = free_rows},
        .array = array,
        .width = shape.width,
        .sample_size = decoder->float64 ? array.item_size : sample_bytes(shape.layout.type),
        .must_be_finite = array.kind == 'f' && !options->keep_non_finite && !decoder->float64};
    if (decoder->float64)
        reader.rows.shape.width *= 2;
    if (reader.sample_size < array.item_size && options->reading != READ_HEADER)
        warning_add(options->warnings, "float64 rounded", "float64 is rounded to float32");
    if (array.kind == 'u' && is_native(&reader) &&
        (uintptr_t)array.data.data % (uintptr_t)array.item_size == 0)
        return raster_rows(shape, array.data.data, error);
    struct npy_reader *kept = allocate(1, sizeof *kept, error);
    if (!kept)
        return NULL;
    *kept = reader;
    return &kept->rows;
}

static bool open_npy(struct decoder *decoder, struct input *input,
                     const struct read_options *options, struct pool *pool, cuimg_error *error) {
    struct npy_array array;
    struct shape shape;
    /* NumPy itself reads no header of over 10,000 bytes, so the head has all of it. */
    if (!read_npy_header(&array, input->loaded, error) || !find_shape(&array, &shape, error))
        return false;
    const size_t header_size = input->loaded.size - array.data.size;
    if (!check_dimensions(shape.width, shape.height, options->max_pixels, error) ||
        !check_not_truncated(shape,
                             shape.width * shape.height * shape.layout.channels * array.item_size,
                             input->size - header_size, error) ||
        !load_rest(decoder, shape, input, options, error))
        return false;
    array.data = bytes_after(input->loaded, header_size);
    decoder->stored_bits = 8 * array.item_size;
    decoder->float64 = array.item_size == sizeof(double) && options->keep_float64;
    decoder->rows = array_rows(decoder, array, shape, options, error);
    return decoder->rows;
}

static bool check_npy(struct shape shape, const struct write_options *options, cuimg_error *error) {
    return true;
}

/* The input had no such samples, so they come of an overflow. */
static bool pack_finite(uint8_t *to, const uint8_t *from, struct shape shape, cuimg_error *error) {
    memcpy(to, from, (size_t)row_bytes(shape));
    return are_finite((const float *)from, shape.width * shape.layout.channels) ||
           fail(
               error, CUIMG_ERROR_UNSUPPORTED,
               "the result overflows the range of float32; scale the samples or the matrices down");
}

static bool write_npy(struct row_source *rows, const struct metadata *metadata,
                      const struct write_options *options, struct sink *sink, struct pool *pool,
                      cuimg_error *error) {
    row_packer *pack =
        rows->shape.layout.type == SAMPLE_F32 && !options->keep_non_finite ? pack_finite : NULL;
    return write_npy_header(sink, rows->shape, error) &&
           write_raster(rows, pack, row_bytes(rows->shape), sink, pool, error);
}

const struct format npy_format = {.name = "npy",
                                  .recognises = has_npy_signature,
                                  .open = open_npy,
                                  .check = check_npy,
                                  .write = write_npy};
