/* The inflate kernel, on the emulator, must agree with zlib about any DEFLATE data. */
#include "tests/kernels/inflate_judge.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (judge_deflate((struct bytes){data, size}, 0) == THEY_DIFFER)
        abort();
    return 0;
}
