/* From a computed value to an integer sample. */
#pragma once

#include "kernels/common/qualifiers.h"

/* To the nearest count from 0 to `white`, halves up. */
SHARED_FN uint32_t round_to_sample(float value, float white) {
    const float raised = value + 0.5F;
#ifdef __CUDA_ARCH__
    return __float2uint_rz(fminf(raised, white)); /* which stops at 0 by itself */
#else
    /* Of the ways to say this, GCC makes the shortest vector code of this one. */
    const float capped = raised < white ? raised : white;
    const int32_t whole = (int32_t)(capped > -white ? capped : -white);
    return (uint32_t)(whole > 0 ? whole : 0);
#endif
}
