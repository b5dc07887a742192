/* The orthonormal DCT-II as a sparse matrix, whose work grows with n log n. */
#pragma once

#include "ops/product/fourier.h"

enum { MAX_COSINE_LENGTH = MAX_FOURIER_COUNT };

/* Fills in a matrix that starts as zeros. Its tables are to be freed even on failure. */
bool cosine_matrix(struct sparse_matrix *matrix, int64_t length, bool inverse, cuimg_error *error);
