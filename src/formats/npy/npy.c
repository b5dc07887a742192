#include "formats/npy/npy.h"

#include <inttypes.h>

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
};

/* Makes native samples of `count` items. The steps between them are in items and in samples. */
SPECIALISED void convert_items(uint8_t *restrict to, int64_t to_step, const uint8_t *restrict from,
                               int64_t from_step, int64_t count, int size, bool big_endian) {
    for (int64_t i = 0; i < count; i++) {
        union {
            uint64_t bits;
            double wide;
            float narrow;
        } item = {0};
        memcpy(&item, from + i * from_step * size, (size_t)size);
        if (big_endian)
            item.bits = __builtin_bswap64(item.bits) >> (64 - 8 * size);
        if (size == sizeof(double))
            item.narrow = (float)item.wide;
        const int64_t kept = min64(size, sizeof(float));
        memcpy(to + i * to_step * kept, &item, (size_t)kept);
    }
}

static void convert(const struct npy_array *array, uint8_t *to, int64_t to_step, int64_t first,
                    int64_t from_step, int64_t count) {
    const uint8_t *from = array->data.data + first * array->item_size;
    if (array->item_size == 1)
        convert_items(to, to_step, from, from_step, count, 1, false);
    else if (array->item_size == 2)
        convert_items(to, to_step, from, from_step, count, 2, array->big_endian);
    else if (array->item_size == 4)
        convert_items(to, to_step, from, from_step, count, 4, array->big_endian);
    else
        convert_items(to, to_step, from, from_step, count, 8, array->big_endian);
}

static void gather_fortran_order(const struct npy_reader *reader, const struct view *band) {
    const struct layout layout = reader->rows.shape.layout;
    for (int c = 0; c < layout.channels; c++)
        for (int64_t x = 0; x < band->width; x += TILE_COLUMNS)
            for (int64_t y = band->rows.first; y < band->rows.end; y++)
                convert(&reader->array,
                        view_row(band, y) + (x * layout.channels + c) * sample_bytes(layout.type),
                        layout.channels, (c * band->width + x) * band->height + y, band->height,
                        min64(TILE_COLUMNS, band->width - x));
}

/* Whether the file's bytes are the image's. */
static bool is_native(const struct npy_array *array) {
    return !array->fortran_order && !array->big_endian && array->item_size != sizeof(double);
}

static bool read_rows(struct row_source *source, const struct view *band, cuimg_error *error) {
    const struct npy_reader *reader = (struct npy_reader *)source;
    const struct npy_array *array = &reader->array;
    const int64_t count = band->width * source->shape.layout.channels;
    const int64_t size = row_bytes(source->shape);
    if (array->fortran_order)
        gather_fortran_order(reader, band);
    for (int64_t y = band->rows.first; y < band->rows.end; y++) {
        uint8_t *row = view_row(band, y);
        if (is_native(array))
            memcpy(row, array->data.data + y * size, (size_t)size);
        else if (!array->fortran_order)
            convert(array, row, 1, y * count, 1, count);
        if (array->kind == 'f' && !are_finite((const float *)row, count))
            return fail(error, CUIMG_ERROR_CORRUPT,
                        "row %" PRId64 " has a sample that is not a finite float32", y);
    }
    return true;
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

static bool open_npy(struct decoder *decoder, struct input *input,
                     const struct read_options *options, struct pool *pool, cuimg_error *error) {
    struct npy_array array;
    struct shape shape;
    /* NumPy itself reads no header of over 10,000 bytes, so the head has all of it. */
    if (!read_npy_header(&array, input->loaded, error) || !find_shape(&array, &shape, error))
        return false;
    const size_t header_size = input->loaded.size - array.data.size;
    if (!check_dimensions(shape.width, shape.height, options->max_pixels, error) ||
        !check_promise(shape, shape.width * shape.height * shape.layout.channels * array.item_size,
                       input->size - header_size, error) ||
        !load_rest(decoder, shape, input, options, error))
        return false;
    array.data = bytes_after(input->loaded, header_size);
    decoder->stored_bits = 8 * array.item_size;
    if (array.kind == 'u' && is_native(&array) &&
        (uintptr_t)array.data.data % (uintptr_t)array.item_size == 0) {
        decoder->rows = raster_rows(shape, array.data.data, error);
        return decoder->rows;
    }
    struct npy_reader *reader = allocate(1, sizeof *reader, error);
    if (!reader)
        return false;
    *reader = (struct npy_reader){{.shape = shape, .read = read_rows, .close = free_rows}, array};
    decoder->rows = &reader->rows;
    return true;
}

static bool check_npy(struct shape shape, const struct write_options *options, cuimg_error *error) {
    return true;
}

/* A file with such samples could not be read again. */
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
