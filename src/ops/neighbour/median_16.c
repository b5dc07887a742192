#include <stdint.h>

typedef uint16_t lanes;
#define MEDIAN_NAME(name) name##_16_bit
#include "ops/neighbour/median_loop.h"
