/* Any bytes can be compared with sRGB, and a profile made from any gAMA and cHRM is whole. */
#include "formats/metadata/icc.h"
#include "round_trip.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const struct bytes bytes = {data, size};
    require(!icc_describes(bytes, &SRGB_SPACE) || !icc_describes(bytes, &ADOBE_RGB_SPACE));
    enum { CHRM_BYTES = 32, GAMA_BYTES = 4 };
    if (size < CHRM_BYTES + GAMA_BYTES)
        return 0;
    const struct colour_space space = space_of_gamma(data + CHRM_BYTES, data);
    struct buffer made = {0};
    cuimg_error error;
    require(!icc_make(&made, &space, size % 2, &error) || icc_is_whole(buffer_bytes(&made)));
    buffer_free(&made);
    return 0;
}
