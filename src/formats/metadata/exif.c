#include "formats/metadata/exif.h"

#include <math.h>

#include "formats/bytes.h"
#include "formats/metadata/ifd.h"

enum tag {
    TAG_IMAGE_WIDTH = 0x0100,
    TAG_IMAGE_HEIGHT = 0x0101,
    TAG_STRIP_OFFSETS = 0x0111,
    TAG_ORIENTATION = 0x0112,
    TAG_STRIP_SIZES = 0x0117,
    TAG_X_RESOLUTION = 0x011a,
    TAG_Y_RESOLUTION = 0x011b,
    TAG_RESOLUTION_UNIT = 0x0128,
    TAG_SUBIMAGES = 0x014a,
    TAG_THUMBNAIL_OFFSET = 0x0201,
    TAG_THUMBNAIL_SIZE = 0x0202,
    TAG_XMP = 0x02bc,
    TAG_PHOTOSHOP = 0x8649,
    TAG_EXIF_DIRECTORY = 0x8769,
    TAG_GPS_DIRECTORY = 0x8825,
    TAG_PIXEL_WIDTH = 0xa002,
    TAG_PIXEL_HEIGHT = 0xa003,
    TAG_INTEROPERABILITY_DIRECTORY = 0xa005,
};

enum { UPRIGHT = 1, LAST_ORIENTATION = 8 };
enum { UNIT_INCH = 2, UNIT_CENTIMETRE = 3 };
enum { MIN_JPEG_BYTES = 64 }; /* its quantisation table alone */
enum { MAX_DIRECTORIES = 4 }; /* the first, and the three that have a tag above */

bool exif_adopt(struct metadata *metadata, struct bytes data, cuimg_error *error) {
    while (take_prefix(&data, LITERAL_BYTES(EXIF_PREFIX)))
        continue;
    struct tiff tiff;
    if (metadata->exif.size > 0 || !tiff_open(&tiff, data))
        return true;
    const double orientation = tiff_find_number(&tiff, tiff.first_directory, TAG_ORIENTATION, 0);
    if (orientation >= UPRIGHT + 1 && orientation <= LAST_ORIENTATION)
        metadata->orientation = (int)orientation;
    return buffer_append(&metadata->exif, data.data, data.size, error);
}

struct resolution exif_resolution(struct bytes exif) {
    struct tiff tiff;
    if (!tiff_open(&tiff, exif))
        return (struct resolution){0};
    const double x = tiff_find_number(&tiff, tiff.first_directory, TAG_X_RESOLUTION, 0);
    const double y = tiff_find_number(&tiff, tiff.first_directory, TAG_Y_RESOLUTION, x);
    const double unit =
        tiff_find_number(&tiff, tiff.first_directory, TAG_RESOLUTION_UNIT, UNIT_INCH);
    if (x == 0 || y == 0 || (unit != UNIT_INCH && unit != UNIT_CENTIMETRE))
        return (struct resolution){0};
    const double metres = unit == UNIT_INCH ? METRES_PER_INCH : METRES_PER_CENTIMETRE;
    return (struct resolution){x / metres, y / metres, false};
}

/* What is kept is copied to the same offset of a blank. So a preview is gone however it was
 * reached, and the offsets inside a maker's note, which nobody else can read, stay true. */
struct rewrite {
    struct tiff old;
    const struct edit *edit;
    double old_x_resolution, old_y_resolution; /* along the result's axes */
    struct buffer fresh;                       /* its size ends with the last byte kept */
    size_t allowance; /* of bytes to examine: values that overlap could take quadratic time */
    size_t directories[MAX_DIRECTORIES];
    int directory_count;
};

static uint8_t *claim(struct rewrite *rewrite, size_t offset, size_t size) {
    if (offset + size > rewrite->fresh.size)
        rewrite->fresh.size = offset + size;
    return rewrite->fresh.data + offset;
}

static void store(struct rewrite *rewrite, size_t offset, uint64_t value, int size) {
    store_integer(claim(rewrite, offset, (size_t)size), value, size, rewrite->old.big_endian);
}

/* Replaces an entry's one number. False if its type cannot hold the new one. */
static bool store_number(struct rewrite *rewrite, const struct tiff_entry *entry, double number) {
    enum { DENOMINATOR = 1000 };
    const bool fraction = entry->type == TIFF_RATIONAL;
    const int size = entry->type == TIFF_SHORT ? 2 : 4;
    const uint32_t denominator = fraction && number != floor(number) ? DENOMINATOR : 1;
    const double numerator = round(number * denominator);
    if (!tiff_is_number(entry) || numerator < 1 || numerator >= ldexp(1, 8 * size))
        return false;
    store(rewrite, entry->offset, (uint64_t)numerator, size);
    if (fraction)
        store(rewrite, entry->offset + 4, denominator, 4);
    return true;
}

/* The number that the edit gives a tag, or 0 where it stays as it is. */
static double edited_number(const struct rewrite *rewrite, enum tag tag) {
    const struct edit *edit = rewrite->edit;
    switch (tag) {
    case TAG_ORIENTATION:
        return edit->oriented ? UPRIGHT : 0;
    case TAG_IMAGE_WIDTH:
    case TAG_PIXEL_WIDTH:
        return (double)edit->width;
    case TAG_IMAGE_HEIGHT:
    case TAG_PIXEL_HEIGHT:
        return (double)edit->height;
    case TAG_X_RESOLUTION:
        return rewrite->old_x_resolution * edit->scale_x;
    case TAG_Y_RESOLUTION:
        return rewrite->old_y_resolution * edit->scale_y;
    default:
        return 0;
    }
}

static bool is_preview(enum tag tag, struct bytes value) {
    static const enum tag tags[] = {TAG_STRIP_OFFSETS,    TAG_STRIP_SIZES,    TAG_SUBIMAGES,
                                    TAG_THUMBNAIL_OFFSET, TAG_THUMBNAIL_SIZE, TAG_XMP,
                                    TAG_PHOTOSHOP};
    for (size_t i = 0; i < COUNT_OF(tags); i++)
        if (tag == tags[i])
            return true;
    /* The start of a JPEG, whose first byte some makers' notes overwrite. */
    return value.size >= MIN_JPEG_BYTES && (contains(value, LITERAL_BYTES("\xff\xd8\xff")) ||
                                            contains(value, LITERAL_BYTES("\xd8\xff\xdb")));
}

static bool queue_directory(struct rewrite *rewrite, size_t directory) {
    for (int i = 0; i < rewrite->directory_count; i++)
        if (rewrite->directories[i] == directory)
            return false;
    if (rewrite->directory_count == MAX_DIRECTORIES || !tiff_entry_count(&rewrite->old, directory))
        return false;
    rewrite->directories[rewrite->directory_count++] = directory;
    return true;
}

/* Copies entry `index` of the directory to its place `kept`, or returns false to leave it out. */
static bool keep_entry(struct rewrite *rewrite, size_t directory, int index, int kept) {
    struct tiff_entry entry;
    if (!tiff_entry(&rewrite->old, directory, index, &entry) || entry.size > rewrite->allowance)
        return false;
    rewrite->allowance -= entry.size;
    const enum tag tag = entry.tag;
    const struct bytes value = {rewrite->old.bytes.data + entry.offset, entry.size};
    const double number = tiff_number(&rewrite->old, &entry);
    if (is_preview(tag, value))
        return false;
    if ((tag == TAG_EXIF_DIRECTORY || tag == TAG_GPS_DIRECTORY ||
         tag == TAG_INTEROPERABILITY_DIRECTORY) &&
        !queue_directory(rewrite, (size_t)number))
        return false;

    memcpy(claim(rewrite, entry.offset, entry.size), value.data, value.size);
    const double edited = edited_number(rewrite, tag);
    if (edited != 0 && edited != number && !store_number(rewrite, &entry, edited))
        return false;
    /* A short value lies within its entry, so that is put together in its old place first. */
    const size_t from = tiff_entry_offset(directory, index);
    const size_t rest = TIFF_ENTRY_BYTES - (entry.size > TIFF_OFFSET_BYTES ? 0 : TIFF_OFFSET_BYTES);
    memcpy(claim(rewrite, from, TIFF_ENTRY_BYTES), rewrite->old.bytes.data + from, rest);
    memmove(rewrite->fresh.data + tiff_entry_offset(directory, kept), rewrite->fresh.data + from,
            TIFF_ENTRY_BYTES);
    return true;
}

/* The directory that follows it, which is the thumbnail's, is cut off. */
static void rewrite_directory(struct rewrite *rewrite, size_t directory) {
    const int count = tiff_entry_count(&rewrite->old, directory);
    int kept = 0;
    for (int i = 0; i < count; i++)
        kept += keep_entry(rewrite, directory, i, kept);
    store(rewrite, directory, (uint64_t)kept, TIFF_COUNT_BYTES);
    store(rewrite, tiff_entry_offset(directory, kept), 0, TIFF_OFFSET_BYTES);
}

bool exif_follow(struct buffer *exif, const struct edit *edit, cuimg_error *error) {
    struct rewrite rewrite = {.edit = edit, .allowance = 2 * exif->size};
    struct tiff *old = &rewrite.old;
    if (!tiff_open(old, buffer_bytes(exif)) || !queue_directory(&rewrite, old->first_directory)) {
        buffer_free(exif);
        return true;
    }
    const double x = tiff_find_number(old, old->first_directory, TAG_X_RESOLUTION, 0);
    const double y = tiff_find_number(old, old->first_directory, TAG_Y_RESOLUTION, x);
    rewrite.old_x_resolution = edit->transposed ? y : x;
    rewrite.old_y_resolution = edit->transposed ? x : y;
    /* The old data may end without the last directory's offset of the next. */
    rewrite.fresh.capacity = exif->size + TIFF_OFFSET_BYTES;
    rewrite.fresh.data = allocate_zeroed(rewrite.fresh.capacity, 1, error);
    if (!rewrite.fresh.data)
        return false;
    memcpy(claim(&rewrite, 0, TIFF_HEADER_BYTES), exif->data, TIFF_HEADER_BYTES);
    for (int i = 0; i < rewrite.directory_count; i++)
        rewrite_directory(&rewrite, rewrite.directories[i]);
    buffer_free(exif);
    *exif = rewrite.fresh;
    return true;
}
