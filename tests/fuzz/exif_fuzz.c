/* Any bytes are passed over, or are EXIF that an edit leaves no longer than it has to. */
#include "formats/metadata/exif.h"
#include "formats/metadata/ifd.h"
#include "round_trip.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const struct edit edit = {true, size % 2, 0.3, 2, make_layout(3, SAMPLE_U8), 100, 70000};
    struct metadata metadata = {0};
    cuimg_error error;
    require(exif_adopt(&metadata, (struct bytes){data, size}, &error));
    require(metadata.orientation == 0 || (metadata.orientation >= 2 && metadata.orientation <= 8));
    const struct resolution resolution = exif_resolution((struct bytes){data, size});
    require((resolution.x > 0) == (resolution.y > 0));
    require(exif_follow(&metadata.exif, &edit, &error));
    require(metadata.exif.size <= size + TIFF_OFFSET_BYTES);
    metadata_free(&metadata);
    return 0;
}
