/* One operation on one band, as both a CPU loop and a kernel receive it. */
#pragma once

#include "kernels/common/view.h"

struct task {
    struct view in;     /* holds at least the rows that `out` depends on */
    struct view out;    /* every pixel of it is to be written */
    const void *tables; /* what the host prepared for this image's size, 16-byte aligned */
    void *state;        /* what a survey of the whole input found */
};
