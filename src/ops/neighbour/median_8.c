#include <stdint.h>

typedef uint8_t lanes;
#define MEDIAN_NAME(name) name##_8_bit
#include "ops/neighbour/median_loop.h"
