#include "formats/matrix/file.h"

#include <float.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>

#include "core/input.h"
#include "formats/bytes.h"
#include "formats/matrix/text.h"
#include "formats/npy/header.h"

static bool has_real_items(const struct npy_array *array) {
    if (array->kind == 'f')
        return array->item_size == sizeof(float) || array->item_size == sizeof(double);
    return array->kind != 'c' && array->item_size >= 1 && array->item_size <= (int)sizeof(uint64_t);
}

static double item(const struct npy_array *array, int64_t index) {
    const int size = array->item_size;
    const uint64_t bits = load_integer(array->data.data + index * size, size, array->big_endian);
    if (array->kind == 'f') {
        const union {
            uint64_t bits;
            double value;
        } wide = {bits};
        const union {
            uint32_t bits;
            float value;
        } narrow = {(uint32_t)bits};
        return size == sizeof(double) ? wide.value : narrow.value;
    }
    const uint64_t sign = UINT64_C(1) << (CHAR_BIT * size - 1);
    return array->kind == 'i' ? (double)(int64_t)((bits ^ sign) - sign) : (double)bits;
}

/* A vector is one row, as it is in text. */
static bool find_sides(const struct npy_array *array, int64_t *rows, int64_t *columns,
                       cuimg_error *error) {
    if (!has_real_items(array))
        return fail(error, CUIMG_ERROR_USAGE, "a matrix holds integers, float32 or float64");
    if (array->rank != 1 && array->rank != 2)
        return fail(error, CUIMG_ERROR_USAGE, "a matrix has 2 dimensions, but this array has %d",
                    array->rank);
    *rows = array->rank == 2 ? array->sides[0] : 1;
    *columns = array->sides[array->rank - 1];
    if (min64(*rows, *columns) < 1 || max64(*rows, *columns) > MAX_MATRIX_SIDE)
        return fail(error, CUIMG_ERROR_USAGE,
                    "has %" PRId64 " rows and %" PRId64 " columns; the limit for each is 1 to %d",
                    *rows, *columns, MAX_MATRIX_SIDE);
    return (size_t)(*rows * *columns * array->item_size) <= array->data.size ||
           fail(error, CUIMG_ERROR_USAGE, "is truncated");
}

static bool read_items(struct matrix *matrix, const struct npy_array *array, cuimg_error *error) {
    const int64_t rows = matrix->rows, columns = matrix->columns;
    for (int64_t i = 0; i < rows; i++) {
        for (int64_t j = 0; j < columns; j++) {
            const double value = item(array, array->fortran_order ? j * rows + i : i * columns + j);
            if (!(fabs(value) <= FLT_MAX))
                return fail(error, CUIMG_ERROR_USAGE,
                            "[%" PRId64 ", %" PRId64
                            "] is %g, which is not a finite number within the range of a float",
                            i, j, value);
            matrix->values[i * columns + j] = value;
        }
    }
    return true;
}

static struct matrix *parse_npy(struct bytes file, cuimg_error *error) {
    struct npy_array array;
    int64_t rows, columns;
    if (!read_npy_header(&array, file, error) || !find_sides(&array, &rows, &columns, error))
        return NULL;
    struct matrix *matrix =
        allocate(1, sizeof *matrix + (size_t)(rows * columns) * sizeof(double), error);
    if (!matrix)
        return NULL;
    *matrix = (struct matrix){rows, columns};
    if (read_items(matrix, &array, error))
        return matrix;
    free(matrix);
    return NULL;
}

struct matrix *matrix_parse(struct bytes file, cuimg_error *error) {
    return has_npy_signature(file) ? parse_npy(file, error) : matrix_parse_text(file, error);
}

struct matrix *matrix_load(const char *path, cuimg_error *error) {
    struct buffer contents = {0};
    struct matrix *matrix =
        read_file(path, &contents, error) ? matrix_parse(buffer_bytes(&contents), error) : NULL;
    buffer_free(&contents);
    if (!matrix) {
        error_prefix(error, "%s", path);
        if (error->status != CUIMG_ERROR_MEMORY)
            error->status = CUIMG_ERROR_USAGE;
    }
    return matrix;
}
