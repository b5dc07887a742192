/* Holds the GPU's JPEG decoder against libjpeg-turbo, for the tests and the fuzzer. */
#pragma once

#include "core/memory.h"

enum jpeg_verdict {
    JPEG_DECLINED, /* on the host or on the device */
    JPEG_SAME,     /* accepted with libjpeg's pixels, and the CPU's reader has no complaint */
    JPEG_WRONG,
};

/* Decodes the files in one batch, with each buffer in an allocation of its own. */
void judge_jpegs(const struct bytes *files, int count, uint64_t max_pixels,
                 enum jpeg_verdict *verdicts);
