/* Any bytes are refused with a message, or are a matrix within the limits, of finite values. */
#include <float.h>
#include <math.h>

#include "formats/matrix/file.h"
#include "tests/fuzz/round_trip.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    cuimg_error error = {0};
    struct matrix *matrix = matrix_parse((struct bytes){data, size}, &error);
    if (!matrix) {
        require(error.status != CUIMG_OK && error.message[0]);
        return 0;
    }
    require(matrix->rows >= 1 && matrix->rows <= MAX_MATRIX_SIDE);
    require(matrix->columns >= 1 && matrix->columns <= MAX_MATRIX_SIDE);
    require((size_t)(matrix->rows * matrix->columns) <= size);
    for (int64_t i = 0; i < matrix->rows * matrix->columns; i++)
        require(fabs(matrix->values[i]) <= FLT_MAX);
    free(matrix);
    return 0;
}
