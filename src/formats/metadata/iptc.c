#include "formats/metadata/iptc.h"

#include "formats/bytes.h"
#include "formats/metadata/metadata.h"

#define RESOURCE_SIGNATURE "8BIM"

enum resource_id {
    RESOURCE_CAPTION = 0x03f0,
    RESOURCE_IPTC = 0x0404,
    RESOURCE_COPYRIGHT_FLAG = 0x040a,
    RESOURCE_URL = 0x040b,
    RESOURCE_IPTC_DIGEST = 0x0425, /* tells editors whether IPTC or XMP is the newer */
    RESOURCE_FIRST_PATH = 0x07d0,  /* in fractions of the width and height */
    RESOURCE_CLIPPING_PATH_NAME = 0x0bb7,
};

/* A resource is a signature, an ID, a name after its length, and data after its size. The name and
 * the data are each padded to an even length. */
enum { ID_OFFSET = 4, NAME_OFFSET = 6, SIZE_BYTES = 4 };

/* A data set is a marker, a record, a number, and a value after its size. */
enum { DATA_SET_MARKER = 0x1c, DATA_SET_HEADER_BYTES = 5, LONG_SIZE = 0x8000 };
enum { APPLICATION_RECORD = 2, FIRST_PREVIEW_NUMBER = 200, LAST_PREVIEW_NUMBER = 202 };
enum { FIRST_OBJECT_RECORD = 7 }; /* from here on, records hold the picture itself */

struct resource {
    enum resource_id id;
    struct bytes head; /* up to the size */
    struct bytes data;
};

struct data_set {
    int record, number;
    struct bytes whole;
};

static size_t padded(size_t size) {
    return size + size % 2;
}

static bool take_resource(struct bytes *rest, struct resource *resource) {
    if (rest->size <= NAME_OFFSET)
        return false;
    const size_t head = NAME_OFFSET + padded(1 + (size_t)rest->data[NAME_OFFSET]);
    if (rest->size < head + SIZE_BYTES)
        return false;
    const size_t size = load_big_endian(rest->data + head, SIZE_BYTES);
    if (size > rest->size - head - SIZE_BYTES)
        return false;
    /* Other programs add resources of their own, with other signatures. */
    const bool known = starts_with(*rest, LITERAL_BYTES(RESOURCE_SIGNATURE));
    *resource = (struct resource){known ? load_big_endian(rest->data + ID_OFFSET, 2) : 0,
                                  {rest->data, head},
                                  {rest->data + head + SIZE_BYTES, size}};
    *rest = bytes_after(*rest, head + SIZE_BYTES + padded(size));
    return true;
}

static bool take_data_set(struct bytes *rest, struct data_set *set) {
    if (rest->size < DATA_SET_HEADER_BYTES || rest->data[0] != DATA_SET_MARKER)
        return false;
    size_t header = DATA_SET_HEADER_BYTES, size = load_big_endian(rest->data + header - 2, 2);
    if (size >= LONG_SIZE) {
        const size_t digits = size - LONG_SIZE;
        if (digits > SIZE_BYTES || digits > rest->size - header)
            return false;
        size = load_big_endian(rest->data + header, (int)digits);
        header += digits;
    }
    if (size > rest->size - header)
        return false;
    *set = (struct data_set){rest->data[1], rest->data[2], {rest->data, header + size}};
    *rest = bytes_after(*rest, header + size);
    return true;
}

static bool is_preview(const struct data_set *set) {
    return set->record >= FIRST_OBJECT_RECORD ||
           (set->record == APPLICATION_RECORD && set->number >= FIRST_PREVIEW_NUMBER &&
            set->number <= LAST_PREVIEW_NUMBER);
}

static bool is_path(enum resource_id id) {
    return id >= RESOURCE_FIRST_PATH && id <= RESOURCE_CLIPPING_PATH_NAME;
}

static bool is_carried(enum resource_id id) {
    return id == RESOURCE_CAPTION || id == RESOURCE_IPTC || id == RESOURCE_COPYRIGHT_FLAG ||
           id == RESOURCE_URL || id == RESOURCE_IPTC_DIGEST || is_path(id);
}

/* Of what is left after the last whole item. */
static bool is_padding(struct bytes rest, cuimg_warnings *warnings) {
    const bool zeros = without_final_zeros(rest).size == 0;
    if (!zeros)
        warning_add(warnings, DAMAGED_IPTC, "part of the IPTC data is damaged, and is left out");
    return zeros;
}

/* Padding stays, since the digest covers it. */
static bool append_data_sets(struct buffer *to, struct bytes rest, cuimg_warnings *warnings,
                             cuimg_error *error) {
    for (struct data_set set; take_data_set(&rest, &set);)
        if (!is_preview(&set) && !append_bytes(to, set.whole, error))
            return false;
    return !is_padding(rest, warnings) || append_bytes(to, rest, error);
}

static bool append_resource(struct buffer *to, const struct resource *resource,
                            cuimg_warnings *warnings, cuimg_error *error) {
    static const uint8_t zeros[SIZE_BYTES];
    const size_t start = to->size + resource->head.size + SIZE_BYTES;
    if (!append_bytes(to, resource->head, error) || !buffer_append(to, zeros, SIZE_BYTES, error) ||
        !(resource->id == RESOURCE_IPTC ? append_data_sets(to, resource->data, warnings, error)
                                        : append_bytes(to, resource->data, error)))
        return false;
    store_big_endian(to->data + start - SIZE_BYTES, (uint32_t)(to->size - start), SIZE_BYTES);
    return buffer_append(to, zeros, to->size % 2, error);
}

bool iptc_finish(struct buffer *resources, cuimg_warnings *warnings, cuimg_error *error) {
    struct bytes rest = buffer_bytes(resources);
    struct buffer kept = {0};
    if (rest.size > 0 && rest.data[0] == DATA_SET_MARKER) {
        const struct resource bare = {RESOURCE_IPTC, LITERAL_BYTES(RESOURCE_SIGNATURE "\4\4\0\0"),
                                      rest};
        return replace_buffer(resources, &kept, append_resource(&kept, &bare, warnings, error));
    }
    bool ok = true;
    for (struct resource resource; ok && take_resource(&rest, &resource);)
        ok = !is_carried(resource.id) || append_resource(&kept, &resource, warnings, error);
    if (ok)
        is_padding(rest, warnings);
    return replace_buffer(resources, &kept, ok);
}

struct bytes iptc_data_sets(const struct buffer *resources) {
    struct resource resource;
    for (struct bytes rest = buffer_bytes(resources); take_resource(&rest, &resource);)
        if (resource.id == RESOURCE_IPTC)
            return resource.data;
    return (struct bytes){0};
}

/* Photoshop and ImageMagick write the data sets twice: by themselves, and among the resources. */
bool iptc_merge(struct buffer *resources, struct buffer *more, cuimg_warnings *warnings,
                cuimg_error *error) {
    const struct bytes sets = iptc_data_sets(resources);
    const bool ok = iptc_finish(more, warnings, error) &&
                    (sets.size > 0 || append_bytes(resources, buffer_bytes(more), error));
    const struct bytes others = without_final_zeros(iptc_data_sets(more));
    if (ok && sets.size > 0 && others.size > 0 && !contains(sets, others))
        warning_add(warnings, DAMAGED_IPTC, "a second IPTC that differs is left out");
    buffer_free(more);
    return ok;
}

bool iptc_matters(const struct buffer *resources) {
    struct data_set set;
    for (struct bytes rest = iptc_data_sets(resources); take_data_set(&rest, &set);)
        if (set.record == APPLICATION_RECORD && set.number != 0)
            return true;
    struct resource resource;
    for (struct bytes rest = buffer_bytes(resources); take_resource(&rest, &resource);)
        if (resource.id != RESOURCE_IPTC && resource.id != RESOURCE_IPTC_DIGEST &&
            without_final_zeros(resource.data).size > 0)
            return true;
    return false;
}

void iptc_follow(struct buffer *resources, const struct revision *revision) {
    struct bytes rest = buffer_bytes(resources);
    resources->size = 0;
    for (struct resource resource; take_resource(&rest, &resource);) {
        if (is_path(resource.id) && !revision->same_frame) {
            warn_of_lost_regions(revision);
            continue;
        }
        const size_t size = resource.head.size + SIZE_BYTES + padded(resource.data.size);
        memmove(resources->data + resources->size, resource.head.data, size);
        resources->size += size;
    }
}
