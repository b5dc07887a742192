/* The CPU's medians, as filters that make two rows at once. */
#pragma once

#include "steps/neighbourhood.h"

void median_8_bit(const struct op *op, const struct stretch *stretch);
void median_16_bit(const struct op *op, const struct stretch *stretch);
