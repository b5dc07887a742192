/* The matrices of resize, computed in the order that gives Pillow's weights to the last bit. */
#pragma once

#include "ops/product/banded.h"

enum resize_filter { RESIZE_LANCZOS, RESIZE_BICUBIC, RESIZE_BILINEAR, RESIZE_BOX, RESIZE_NEAREST };

/* For any filter but nearest. The matrix is to be freed even on failure. */
bool resize_matrix(struct band_matrix *matrix, enum resize_filter filter, int64_t inputs,
                   int64_t outputs, cuimg_error *error);

/* The input that each output takes. The caller frees them. */
int32_t *nearest_indices(int64_t inputs, int64_t outputs, cuimg_error *error);
