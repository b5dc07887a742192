/* From a computed value to an integer sample. */
#pragma once

#include "kernels/shared/qualifiers.h"

/* To the nearest count from 0 to `white`, halves up. */
SHARED_FN uint32_t round_to_sample(float value, float white) {
    const float raised = value + 0.5F;
#ifdef __CUDA_ARCH__
    return __float2uint_rz(fminf(raised, white)); /* which stops at 0 by itself */
#else
    const float capped = raised < white ? raised : white;
    return (uint32_t)(int32_t)(capped > 0 ? capped : 0);
#endif
}
