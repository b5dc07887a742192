#include "steps/median.h"

typedef uint16_t lanes;
#include "steps/median_loop.h"

VECTORISED void median_16_bit(const struct op *op, const struct stretch *stretch) {
    median_stretch(op, *stretch);
}
