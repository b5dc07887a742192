#include "ops/neighbour/median.h"

typedef uint16_t lanes;
#include "ops/neighbour/median_loop.h"

void median_16_bit(const struct op *op, const struct task *task, void *scratch) {
    median_of_lanes(op, task, scratch);
}
