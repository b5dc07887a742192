/* Starts from the BMP, TGA and GIF files among the seeds. */
#include "round_trip.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    check_round_trip((struct bytes){data, size}, size % 2);
    return 0;
}
