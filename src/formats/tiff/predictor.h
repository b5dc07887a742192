/* Predictors, which store each sample as its difference from the one to its left. */
#pragma once

#include "formats/tiff/storage.h"

/* Makes a decoded line hold its samples, in native byte order. `spare` is as long as the line, and
 * is needed only for the floating-point predictor. */
void restore_line(const struct tiff_storage *storage, uint8_t *line, uint8_t *spare);

/* The horizontal predictor, for 8 and 16 bits. */
void difference_row(uint8_t *restrict to, const uint8_t *restrict from, struct shape shape);
