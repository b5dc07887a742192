#include "formats/npy/header.h"

#include <inttypes.h>
#include <stdio.h>

#include "formats/bytes.h"

#define MAGIC LITERAL_BYTES("\x93NUMPY")

enum { VERSION_BYTES = 2, LATEST_VERSION = 3, DATA_ALIGNMENT = 64, MAX_ITEM_BYTES = 32 };

enum key { KEY_DESCR = 1, KEY_ORDER = 2, KEY_SHAPE = 4, ALL_KEYS = 7 };

bool has_npy_signature(struct bytes start) {
    return starts_with(start, MAGIC);
}

/* Takes the next byte and returns it, if it is one of `choices`; else 0. */
static char take_one_of(struct bytes *text, const char *choices) {
    const char next = text->size > 0 ? (char)text->data[0] : '\0';
    if (!next || !strchr(choices, next))
        return 0;
    *text = bytes_after(*text, 1);
    return next;
}

static void skip_spaces(struct bytes *text) {
    while (take_one_of(text, " \t\r\n"))
        continue;
}

static bool take_mark(struct bytes *text, const char *choices) {
    skip_spaces(text);
    return take_one_of(text, choices);
}

static bool take_integer(struct bytes *text, int64_t *value) {
    const size_t size = text->size;
    *value = 0;
    for (char digit; (digit = take_one_of(text, "0123456789"));)
        if (__builtin_mul_overflow(*value, 10, value) ||
            __builtin_add_overflow(*value, digit - '0', value))
            return false;
    return text->size < size;
}

static bool take_type(struct bytes *text, struct npy_array *array) {
    if (!take_mark(text, "'\""))
        return false;
    array->big_endian = take_one_of(text, "<>|=") == '>';
    array->kind = take_one_of(text, "uifbc");
    int64_t size;
    if (!array->kind || !take_integer(text, &size) || size > MAX_ITEM_BYTES)
        return false;
    array->item_size = (int)size;
    return size > 0 && take_one_of(text, "'\"");
}

static bool take_order(struct bytes *text, struct npy_array *array) {
    skip_spaces(text);
    array->fortran_order = take_prefix(text, LITERAL_BYTES("True"));
    return array->fortran_order || take_prefix(text, LITERAL_BYTES("False"));
}

static bool take_shape(struct bytes *text, struct npy_array *array) {
    if (!take_mark(text, "("))
        return false;
    for (array->rank = 0; !take_mark(text, ")"); array->rank++) {
        int64_t side;
        if (!take_integer(text, &side) || array->rank == INT16_MAX)
            return false;
        if (array->rank < NPY_MAX_RANK)
            array->sides[array->rank] = side;
        take_one_of(text, "L"); /* Python 2's long integers */
        take_mark(text, ",");
    }
    return true;
}

/* With its colon; 0 for anything else. */
static enum key take_key(struct bytes *text) {
    if (!take_mark(text, "'\""))
        return 0;
    const enum key key = take_prefix(text, LITERAL_BYTES("descr"))           ? KEY_DESCR
                         : take_prefix(text, LITERAL_BYTES("fortran_order")) ? KEY_ORDER
                         : take_prefix(text, LITERAL_BYTES("shape"))         ? KEY_SHAPE
                                                                             : 0;
    return take_one_of(text, "'\"") && take_mark(text, ":") ? key : 0;
}

static bool read_dictionary(struct npy_array *array, struct bytes text, cuimg_error *error) {
    unsigned seen = 0;
    bool ok = take_mark(&text, "{");
    while (ok && !take_mark(&text, "}")) {
        const enum key key = take_key(&text);
        if (key == KEY_DESCR && !take_type(&text, array))
            return fail(error, CUIMG_ERROR_UNSUPPORTED,
                        "the NPY array does not hold plain numbers");
        ok = key == KEY_DESCR || (key == KEY_ORDER && take_order(&text, array)) ||
             (key == KEY_SHAPE && take_shape(&text, array));
        seen |= key;
        take_mark(&text, ",");
    }
    return (ok && seen == ALL_KEYS) ||
           fail(error, CUIMG_ERROR_CORRUPT, "the NPY header is corrupt");
}

bool read_npy_header(struct npy_array *array, struct bytes file, cuimg_error *error) {
    struct bytes rest = bytes_after(file, MAGIC.size);
    const int version = rest.size > 0 ? rest.data[0] : 1;
    if (version < 1 || version > LATEST_VERSION)
        return fail(error, CUIMG_ERROR_UNSUPPORTED, "NPY version %d is unknown", version);
    rest = bytes_after(rest, VERSION_BYTES);
    const int length_bytes = version == 1 ? 2 : 4;
    const struct bytes text = bytes_after(rest, (size_t)length_bytes);
    const size_t length = text.size > 0 ? load_integer(rest.data, length_bytes, false) : SIZE_MAX;
    if (length > text.size)
        return fail(error, CUIMG_ERROR_CORRUPT, "truncated: the file ends within the NPY header");
    *array = (struct npy_array){.data = bytes_after(text, length)};
    return read_dictionary(array, (struct bytes){text.data, length}, error);
}

bool write_npy_header(struct sink *sink, struct shape shape, cuimg_error *error) {
    static const char *const types[] = {"|u1", "<u2", "<f4"};
    static const char *const last_side[MAX_CHANNELS] = {"", ", 2", ", 3", ", 4"};
    /* Two sides of ten digits leave room in this, and NumPy pads to the same size. */
    enum { SIZE = 2 * DATA_ALIGNMENT, TEXT_OFFSET = 10 };
    char header[SIZE] = "\x93NUMPY\x01";
    store_integer((uint8_t *)header + TEXT_OFFSET - 2, SIZE - TEXT_OFFSET, 2, false);
    const int end =
        TEXT_OFFSET + snprintf(header + TEXT_OFFSET, SIZE - TEXT_OFFSET,
                               "{'descr': '%s', 'fortran_order': False, 'shape': (%" PRId64
                               ", %" PRId64 "%s), }",
                               types[shape.layout.type], shape.height, shape.width,
                               last_side[shape.layout.channels - 1]);
    memset(header + end, ' ', (size_t)(SIZE - end));
    header[SIZE - 1] = '\n';
    return sink_write(sink, header, SIZE, error);
}
