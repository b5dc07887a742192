#include <stdint.h>

typedef int32_t lanes;
#define MEDIAN_NAME(name) name##_float
#include "ops/neighbour/median_loop.h"
