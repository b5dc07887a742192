/* Any bytes are passed over, or are EXIF that an edit leaves no longer than it has to. */
#include "followed.h"
#include "formats/metadata/exif.h"
#include "formats/metadata/ifd.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const struct resolution resolution = exif_resolution((struct bytes){data, size});
    require((resolution.x > 0) == (resolution.y > 0));
    struct metadata metadata = {0};
    fill_exactly(&metadata.exif.data, (struct bytes){data, size});
    finish_and_follow(&metadata, &(struct metadata_room){.exif = SIZE_MAX}, size);
    require(metadata.exif.data.size <= size + IFD_OFFSET_BYTES);
    metadata_free(&metadata);
    return 0;
}
