/* Any profile gives tables or a message. One of tables gets gray samples, since a cube is slow. */
#include "formats/metadata/icc.h"
#include "ops/point/colour_tables.h"
#include "round_trip.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const struct bytes profile = {data, size};
    if (!icc_is_whole(profile))
        return 0;
    cuimg_error error = {0};
    const int channels = size % 2 || memmem(data, size, "2B0", 3) ? 1 : 3;
    struct colour_tables *tables =
        make_colour_tables(profile, make_layout(channels, SAMPLE_U8), &error);
    require(tables ? tables->size > 0 : error.message[0]);
    free(tables);
    return 0;
}
