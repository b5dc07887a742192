#include "formats/metadata/exif.h"

#include <math.h>

#include "formats/bytes.h"
#include "formats/metadata/exif_tags.h"
#include "formats/metadata/ifd.h"

enum { CHARACTER_SET_BYTES = 8 }; /* before a user's comment */

/* Cameras fill the places for text with zeros or spaces. */
static bool is_text(const struct ifd_tree *tiff, const struct ifd_entry *entry) {
    struct bytes value = ifd_value(tiff, entry);
    const bool windows = entry->tag >= TAG_XP_TITLE && entry->tag <= TAG_XP_SUBJECT;
    if (entry->tag == TAG_USER_COMMENT)
        value = bytes_after(value, CHARACTER_SET_BYTES);
    else if (!windows && entry->type != TIFF_ASCII && entry->type != UTF8_TYPE)
        return false;
    if (entry->tag == TAG_SOFTWARE || entry->tag == TAG_DATE_TIME)
        return false;
    /* Values that overlap could make a longer look take quadratic time. */
    enum { LOOK = 64 };
    for (size_t i = 0; i < value.size && i < LOOK; i++)
        if (value.data[i] > ' ')
            return true;
    return false;
}

static bool is_position(const struct ifd_tree *tiff, const struct ifd_entry *entry) {
    return entry->tag != TAG_GPS_VERSION;
}

/* Whether any entry passes the test. Clears *intact if the directory or an entry is damaged. */
static bool any_entry(const struct ifd_tree *tiff, size_t directory,
                      bool (*test)(const struct ifd_tree *, const struct ifd_entry *),
                      bool *intact) {
    if (directory == 0)
        return false;
    const int count = ifd_entry_count(tiff, directory);
    const struct bytes start = bytes_after(tiff->bytes, directory);
    *intact &= start.size >= IFD_COUNT_BYTES &&
               load_integer(start.data, IFD_COUNT_BYTES, tiff->big_endian) == (uint64_t)count;
    bool found = false;
    for (int i = 0; i < count; i++) {
        struct ifd_entry entry;
        if (ifd_entry(tiff, directory, i, &entry))
            found = found || test(tiff, &entry);
        else
            *intact &= entry.tag == 0 && entry.type == 0; /* a spare entry */
    }
    return found;
}

/* Some writers put XMP and IPTC into EXIF, as they are in a TIFF. They move out. */
static bool adopt(struct buffer *kind, const struct ifd_tree *tiff, enum exif_tag tag,
                  cuimg_warnings *warnings, cuimg_error *error) {
    const struct bytes value = ifd_find_value(tiff, tiff->first_directory, tag);
    const struct bytes content = without_final_zeros(value);
    if (kind->size > 0 && content.size > 0 && !contains(buffer_bytes(kind), content))
        warning_add(warnings, DAMAGED_EXIF, "other XMP or IPTC within the EXIF is left out");
    return kind->size > 0 || append_bytes(kind, value, error);
}

static void drop_prefixes(struct buffer *data) {
    struct bytes rest = buffer_bytes(data);
    while (take_prefix(&rest, LITERAL_BYTES(EXIF_PREFIX)))
        continue;
    memmove(data->data, rest.data, rest.size);
    data->size = rest.size;
}

bool exif_finish(struct metadata *metadata, double *orientation, cuimg_warnings *warnings,
                 cuimg_error *error) {
    struct exif *exif = &metadata->exif;
    if (exif->data.size == 0)
        return true;
    drop_prefixes(&exif->data);
    struct ifd_tree tiff;
    if (!ifd_open(&tiff, buffer_bytes(&exif->data))) {
        if (exif->data.size > 0)
            warning_add(warnings, DAMAGED_EXIF, "the EXIF has no TIFF header, and is left out");
        buffer_free(&exif->data);
        return true;
    }
    const size_t first = tiff.first_directory;
    const size_t exif_ifd = ifd_find_directory(&tiff, first, TAG_EXIF_IFD);
    bool intact = first != 0;
    exif->has_text = any_entry(&tiff, first, is_text, &intact);
    exif->has_text |= any_entry(&tiff, exif_ifd, is_text, &intact);
    exif->has_position =
        any_entry(&tiff, ifd_find_directory(&tiff, first, TAG_GPS_IFD), is_position, &intact);
    if (!intact)
        warning_add(warnings, DAMAGED_EXIF, "part of the EXIF is damaged, and is left out");
    const size_t interop_ifd = ifd_find_directory(&tiff, exif_ifd, TAG_INTEROPERABILITY_IFD);
    exif->says_adobe_rgb =
        metadata->profile.size == 0 &&
        starts_with(ifd_find_value(&tiff, interop_ifd, TAG_INTEROPERABILITY_INDEX),
                    LITERAL_BYTES(DCF_ADOBE_RGB));
    *orientation = ifd_find_number(&tiff, first, TAG_ORIENTATION, 0);
    return adopt(&metadata->xmp.packet, &tiff, TAG_XMP, warnings, error) &&
           adopt(&metadata->iptc, &tiff, TAG_IPTC, warnings, error) &&
           adopt(&metadata->iptc, &tiff, TAG_PHOTOSHOP, warnings, error);
}

struct resolution exif_resolution(struct bytes exif) {
    struct ifd_tree tiff;
    if (!ifd_open(&tiff, exif))
        return (struct resolution){0};
    const double x = ifd_find_number(&tiff, tiff.first_directory, TAG_X_RESOLUTION, 0);
    const double y = ifd_find_number(&tiff, tiff.first_directory, TAG_Y_RESOLUTION, x);
    const double unit =
        ifd_find_number(&tiff, tiff.first_directory, TAG_RESOLUTION_UNIT, RESUNIT_INCH);
    if (x == 0 || y == 0 || (unit != RESUNIT_INCH && unit != RESUNIT_CENTIMETER))
        return (struct resolution){0};
    const double metres = unit == RESUNIT_INCH ? METRES_PER_INCH : METRES_PER_CENTIMETRE;
    return (struct resolution){x / metres, y / metres, false};
}

static uint8_t *put_entry(uint8_t *at, enum exif_tag tag, TIFFDataType type, size_t value) {
    at = put_little_endian(put_little_endian(at, tag, 2), type, 2);
    return put_little_endian(put_little_endian(at, 1, 4), value, IFD_OFFSET_BYTES);
}

struct bytes exif_of_resolution(uint8_t room[RESOLUTION_EXIF_BYTES], struct resolution resolution) {
    enum { ENTRIES = 3, FRACTION_BYTES = 8 };
    const size_t fractions = ifd_entry_offset(IFD_HEADER_BYTES, ENTRIES) + IFD_OFFSET_BYTES;
    uint8_t *at = put_little_endian(mempcpy(room, "II*", 4), IFD_HEADER_BYTES, IFD_OFFSET_BYTES);
    at = put_little_endian(at, ENTRIES, IFD_COUNT_BYTES);
    at = put_entry(at, TAG_X_RESOLUTION, TIFF_RATIONAL, fractions);
    at = put_entry(at, TAG_Y_RESOLUTION, TIFF_RATIONAL, fractions + FRACTION_BYTES);
    at = put_entry(at, TAG_RESOLUTION_UNIT, TIFF_SHORT, RESUNIT_INCH);
    at = put_little_endian(at, 0, IFD_OFFSET_BYTES);
    const double per_inch[] = {resolution.x * METRES_PER_INCH, resolution.y * METRES_PER_INCH};
    for (size_t i = 0; i < COUNT_OF(per_inch); i++) {
        const uint32_t denominator = grid_denominator(per_inch[i]);
        const double numerator = round(per_inch[i] * denominator);
        if (resolution.ratio_only || numerator < 1 || numerator > UINT32_MAX)
            return (struct bytes){0};
        at = put_little_endian(put_little_endian(at, (uint64_t)numerator, 4), denominator, 4);
    }
    return bytes_between(room, at);
}
