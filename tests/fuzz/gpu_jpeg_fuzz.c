/* Whatever the JPEG kernels accept, on the emulator, must have libjpeg-turbo's pixels. */
#include "tests/kernels/jpeg_decode_judge.h"

enum { MAX_PIXELS = 1 << 16 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    enum jpeg_verdict verdict;
    judge_jpegs(&(struct bytes){data, size}, 1, MAX_PIXELS, &verdict);
    if (verdict == JPEG_WRONG)
        abort();
    return 0;
}
