/* What is made of any packet, split or not, reads again without damage and without what had to go.
 * A form feed in the input starts an extension, whose digest is all zeros. */
#include "followed.h"
#include "formats/metadata/xmp.h"
#include "formats/metadata/xmp_index.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const struct metadata_room room = {.xmp = 600, .xmp_extension = true};
    const uint8_t *feed = memchr(data, '\f', size);
    const struct bytes packet = bytes_between(data, feed ? feed : data + size);
    struct metadata metadata = {0};
    struct xmp *xmp = &metadata.xmp;
    fill_exactly(&xmp->packet, packet);
    fill_exactly(&xmp->extension, bytes_after((struct bytes){data, size}, packet.size + 1));
    memset(xmp->digest, '0', sizeof xmp->digest);
    const bool stripped = finish_and_follow(&metadata, &room, size);
    require(xmp->packet.size <= room.xmp);
    const struct bytes parts[] = {buffer_bytes(&xmp->packet), buffer_bytes(&xmp->extension)};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        struct xmp_index index = {0};
        cuimg_error error;
        require(parts[i].size == 0 || xmp_index(&index, parts[i], &error));
        require(!stripped || !(index.roles >> XMP_POSITION & 1));
        buffer_free(&index.properties);
    }
    metadata_free(&metadata);
    return 0;
}
