/* The DCT and its inverse, whose matrices are each other's transposes. */
#pragma once

#include "ops/product/cosine.h"

/* In blocks of `side` pixels, which may be more than the image has. */
bool plan_dct(struct plan *plan, int64_t side, bool inverse, cuimg_error *error);
