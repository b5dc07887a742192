/* Starts from the WebP files among the seeds. */
#include "round_trip.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    check_round_trip((struct bytes){data, size}, false);
    return 0;
}
