/* Matrices that users supply: a .npy file, or text with one row a line. */
#pragma once

#include "core/memory.h"

enum { MAX_MATRIX_SIDE = 16384 };

/* One allocation, released with free(). */
struct matrix {
    int64_t rows, columns; /* from 1 to MAX_MATRIX_SIDE */
    double values[];       /* row by row; each is finite, also as a float */
};

struct matrix *matrix_parse(struct bytes file, cuimg_error *error);

/* Every failure but a lack of memory is CUIMG_ERROR_USAGE, and names the file. */
struct matrix *matrix_load(const char *path, cuimg_error *error);
