/* Loading floats just as an NPY file holds them, for comparing: float64, NaN and infinities. */
#pragma once

#include "core/input.h"
#include "cuimg/images.h"

/* For a file that the NPY reader has opened as an image of floats. */
bool load_exact_array(struct input *input, cuimg_image *image, cuimg_error *error);
