#include "ops/neighbour/median.h"

typedef uint8_t lanes;
#include "ops/neighbour/median_loop.h"

void median_8_bit(const struct op *op, const struct task *task, void *scratch) {
    median_of_lanes(op, task, scratch);
}
