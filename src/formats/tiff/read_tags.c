#include "formats/tiff/read_tags.h"

#include <math.h>

#include "formats/bytes.h"
#include "formats/metadata/colour_space.h"
#include "formats/tiff/exif.h"

enum { PHOTOSHOP_LAYERS = 37724, CONTENT_CREDENTIALS = 52545, LARGEST_VALUE = 64 << 20 };

struct tag_reader {
    const struct directory *page;
    struct metadata *metadata;
    cuimg_warnings *warnings;
    struct buffer value;
};

/* Empty if there is none, or with a warning if it is damaged. */
static struct ifd_entry find_valid_field(const struct tag_reader *reader, int tag,
                                         const char *kind) {
    const struct ifd_entry field = find_field(reader->page, tag);
    if (field.tag == 0 || (field.valid && field.size <= LARGEST_VALUE))
        return field;
    warning_add(reader->warnings, kind, "tag %d is damaged or too large, and is left out", tag);
    return (struct ifd_entry){0};
}

/* Whatever their type says, these are strings of bytes. */
static bool read_block(const struct tag_reader *reader, int tag, const char *kind,
                       struct buffer *to, cuimg_error *error) {
    return read_bytes(reader->page->file, find_valid_field(reader, tag, kind), to, error);
}

static bool read_resolution(const struct tag_reader *reader, cuimg_error *error) {
    double x, y, unit;
    if (!read_number(reader->page, TIFFTAG_XRESOLUTION, &x, error) ||
        !read_number(reader->page, TIFFTAG_YRESOLUTION, &y, error) ||
        !read_number(reader->page, TIFFTAG_RESOLUTIONUNIT, &unit, error))
        return false;
    y = y == 0 ? x : y;
    const bool ratio_only = unit == RESUNIT_NONE;
    const double metres = ratio_only                   ? 1
                          : unit == RESUNIT_CENTIMETER ? METRES_PER_CENTIMETRE
                                                       : METRES_PER_INCH;
    if (x > 0 && !(ratio_only && x == 1 && y == 1))
        reader->metadata->resolution = (struct resolution){x / metres, y / metres, ratio_only};
    return true;
}

static bool read_geotiff(struct tag_reader *reader, cuimg_error *error) {
    for (const struct tiff_tag_type *known = GEOTIFF_TAGS; known->tag; known++) {
        const struct ifd_entry field = find_valid_field(reader, known->tag, DAMAGED_GEOTIFF);
        reader->value.size = 0;
        if (field.tag && field.type != known->type)
            warning_add(reader->warnings, DAMAGED_GEOTIFF,
                        "tag %d has the wrong type, and is left out", field.tag);
        else if (!read_values(reader->page->file, field, &reader->value, error) ||
                 !tiff_tag_add(&reader->metadata->tiff_tags, known->tag,
                               buffer_bytes(&reader->value), error))
            return false;
    }
    return true;
}

/* Words for people go to EXIF. Those for a program stay with TIFF, for as long as they hold. */
static bool read_description(struct tag_reader *reader, const struct tiff_builder *exif,
                             struct buffer *fields, cuimg_error *error) {
    reader->value.size = 0;
    if (!read_block(reader, TIFFTAG_IMAGEDESCRIPTION, DAMAGED_EXIF, &reader->value, error))
        return false;
    const struct bytes text = buffer_bytes(&reader->value);
    if (describes_stack(text))
        return tiff_tag_add(&reader->metadata->tiff_tags, TIFFTAG_IMAGEDESCRIPTION, text, error);
    return put_field(exif, fields, TIFFTAG_IMAGEDESCRIPTION, TIFF_ASCII, text, error);
}

static bool read_exif(struct tag_reader *reader, cuimg_error *error) {
    struct memory_sink sink = memory_sink();
    struct written_pages written = {0};
    const struct tiff_builder exif = {&sink.sink, &written};
    struct buffer fields = {0};
    const bool ok =
        begin_tiff(&exif, error) &&
        copy_exif(&exif, &fields, reader->page, reader->metadata->xmp.packet.size > 0,
                  reader->warnings, error) &&
        read_description(reader, &exif, &fields, error) &&
        (fields.size == 0 || (put_page(&exif, &fields, error) && end_tiff(&exif, error)));
    replace_buffer(&reader->metadata->exif.data, &sink.buffer, ok && fields.size > 0);
    buffer_free(&fields);
    buffer_free(&written.directories);
    return ok;
}

/* They become a cHRM, unless they are sRGB's or something else describes the colours. */
static bool read_chromaticities(struct tag_reader *reader, cuimg_error *error) {
    enum { NUMBERS = 8, CHRM_SCALE = 100000 };
    struct metadata *metadata = reader->metadata;
    const struct ifd_entry white = find_field(reader->page, TIFFTAG_WHITEPOINT);
    const struct ifd_entry primaries = find_field(reader->page, TIFFTAG_PRIMARYCHROMATICITIES);
    if (metadata->profile.size > 0 || metadata->exif.says_adobe_rgb || !white.valid ||
        !primaries.valid || white.type != TIFF_RATIONAL || primaries.type != TIFF_RATIONAL ||
        white.count != 2 || primaries.count != NUMBERS - 2)
        return true;
    reader->value.size = 0;
    if (!read_values(reader->page->file, white, &reader->value, error) ||
        !read_values(reader->page->file, primaries, &reader->value, error))
        return false;
    const uint32_t *terms = (const uint32_t *)reader->value.data;
    uint8_t chrm[NUMBERS * sizeof *terms];
    for (size_t i = 0; i < NUMBERS; i++, terms += 2) {
        if (terms[1] == 0 || terms[0] > terms[1])
            return true;
        store_big_endian(chrm + i * sizeof *terms,
                         (uint32_t)round((double)terms[0] / terms[1] * CHRM_SCALE), sizeof *terms);
    }
    const struct colour_space space = space_of_gamma(NULL, chrm);
    if (!is_srgb_space(&space, false))
        colour_tag_add(&metadata->colour_tags, "cHRM", (struct bytes){chrm, sizeof chrm},
                       reader->warnings);
    return true;
}

/* ImageJ's labels, LUTs and ROIs, and the scale and settings of Zeiss's, FEI's, Olympus's and
 * Micro-Manager's microscopes. They are in their programs' own formats, and may hold offsets. */
static bool has_private_tags(const struct directory *page) {
    static const uint16_t tags[] = {50839, 34118, 34412, 34680, 34682, 33560, 51123};
    for (size_t i = 0; i < COUNT_OF(tags); i++)
        if (find_field(page, tags[i]).tag)
            return true;
    return false;
}

bool read_tags(struct metadata *metadata, const struct directory *page, struct shape shape,
               cuimg_warnings *warnings, cuimg_error *error) {
    struct tag_reader reader = {page, metadata, warnings, {0}};
    metadata->width = shape.width;
    metadata->height = shape.height;
    metadata->has_credentials = find_field(page, CONTENT_CREDENTIALS).tag;
    metadata->has_private_tags = has_private_tags(page);
    if (find_field(page, PHOTOSHOP_LAYERS).tag)
        warning_add(warnings, "layers left out",
                    "Photoshop's layers are left out, and the picture that they make is read");
    const bool ok =
        read_resolution(&reader, error) &&
        read_block(&reader, TIFFTAG_ICCPROFILE, DAMAGED_PROFILE, &metadata->profile, error) &&
        read_block(&reader, TIFFTAG_XMLPACKET, DAMAGED_XMP, &metadata->xmp.packet, error) &&
        read_block(&reader, TIFFTAG_PHOTOSHOP, DAMAGED_IPTC, &metadata->iptc, error) &&
        read_block(&reader, TIFFTAG_RICHTIFFIPTC, DAMAGED_IPTC, &metadata->more_iptc, error) &&
        read_geotiff(&reader, error) && read_exif(&reader, error) &&
        metadata_finish(metadata, warnings, error) &&
        (shape.layout.channels < 3 || read_chromaticities(&reader, error));
    buffer_free(&reader.value);
    return ok;
}
