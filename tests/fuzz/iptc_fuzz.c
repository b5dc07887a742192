/* What is kept of any bytes is whole resources, which a second reading leaves as they are. */
#include "followed.h"
#include "formats/metadata/iptc.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct metadata metadata = {0};
    fill_exactly(&metadata.iptc, (struct bytes){data, size});
    finish_and_follow(&metadata, &(struct metadata_room){.iptc = SIZE_MAX}, size);
    struct buffer again = {0};
    cuimg_warnings warnings = {0};
    cuimg_error error;
    fill_exactly(&again, buffer_bytes(&metadata.iptc));
    require(iptc_finish(&again, &warnings, &error) && warnings.count == 0);
    require(same_bytes(buffer_bytes(&again), buffer_bytes(&metadata.iptc)));
    buffer_free(&again);
    metadata_free(&metadata);
    return 0;
}
