#include "formats/tiff/write_tags.h"

#include <math.h>

#include "formats/metadata/comments.h"
#include "formats/metadata/iptc.h"
#include "formats/tiff/exif.h"

const struct metadata_room tiff_room = {.profile = INT32_MAX,
                                        .exif = INT32_MAX,
                                        .xmp = INT32_MAX,
                                        .iptc = INT32_MAX,
                                        .comments = true,
                                        .tiff_tags = true};

/* Also appends the EXIF's description to `description`. */
static bool write_exif(const struct tiff_builder *builder, struct buffer *fields,
                       const struct metadata *metadata, struct buffer *description,
                       cuimg_error *error) {
    const struct bytes exif = buffer_bytes(&metadata->exif.data);
    if (exif.size == 0)
        return true;
    const struct input input = input_of_memory(exif);
    struct tiff_file file;
    struct directory first = {0};
    bool ok = tiff_file_open(&file, &input, error) &&
              (directory_read(&first, &file, file.first_directory, error) ||
               leave_out_damaged(DAMAGED_EXIF, "the EXIF", NULL, error)) &&
              copy_exif(builder, fields, &first, metadata->xmp.packet.size > 0, NULL, error);
    const struct ifd_entry text = find_field(&first, TIFFTAG_IMAGEDESCRIPTION);
    ok = ok && (!text.valid || read_bytes(&file, text, description, error));
    directory_free(&first);
    return ok;
}

static bool add_paragraph(struct buffer *text, struct bytes paragraph, cuimg_error *error) {
    text->size = without_final_zeros(buffer_bytes(text)).size;
    return paragraph.size == 0 || ((text->size == 0 || buffer_append(text, "\n", 1, error)) &&
                                   append_bytes(text, without_final_zeros(paragraph), error));
}

/* TIFF has one place for free text. */
static bool write_description(const struct tiff_builder *builder, struct buffer *fields,
                              const struct metadata *metadata, struct buffer *text,
                              cuimg_error *error) {
    bool ok =
        add_paragraph(text, tiff_tag_value(&metadata->tiff_tags, TIFFTAG_IMAGEDESCRIPTION), error);
    struct comment comment;
    for (struct bytes rest = buffer_bytes(&metadata->comments);
         ok && take_comment(&rest, &comment);)
        ok = add_paragraph(text, comment.text, error);
    return ok && (text->size == 0 || (buffer_append(text, "", 1, error) &&
                                      put_field(builder, fields, TIFFTAG_IMAGEDESCRIPTION,
                                                TIFF_ASCII, buffer_bytes(text), error)));
}

/* A number that is within `slack` of a whole one is that. */
static bool write_fraction(const struct tiff_builder *builder, struct buffer *fields, int tag,
                           double number, double slack, cuimg_error *error) {
    const bool whole = number >= 1 && fabs(number - round(number)) <= slack;
    uint32_t denominator = whole ? 1 : 1000000000;
    while (denominator > 1 && number * denominator > INT32_MAX)
        denominator /= 10;
    const uint32_t terms[] = {(uint32_t)fmin(fmax(round(number * denominator), 1), UINT32_MAX),
                              denominator};
    return put_field(builder, fields, tag, TIFF_RATIONAL,
                     (struct bytes){(const uint8_t *)terms, sizeof terms}, error);
}

/* The tags are required, so no resolution is written as square pixels without a unit. */
static bool write_resolution(const struct tiff_builder *builder, struct buffer *fields,
                             struct resolution resolution, cuimg_error *error) {
    if (resolution.x == 0)
        resolution = (struct resolution){1, 1, true};
    const double metres = resolution.ratio_only ? 1 : METRES_PER_INCH;
    /* PNG rounds 300 dots an inch to 11,811 a metre. */
    const double slack = resolution.ratio_only ? 0 : METRES_PER_INCH / 2;
    return write_fraction(builder, fields, TIFFTAG_XRESOLUTION, resolution.x * metres, slack,
                          error) &&
           write_fraction(builder, fields, TIFFTAG_YRESOLUTION, resolution.y * metres, slack,
                          error) &&
           put_number(builder, fields, TIFFTAG_RESOLUTIONUNIT, TIFF_SHORT,
                      resolution.ratio_only ? RESUNIT_NONE : RESUNIT_INCH, error);
}

/* Photoshop's resources are written too, if there are more than the one with the data sets. */
static bool write_iptc(const struct tiff_builder *builder, struct buffer *fields,
                       const struct buffer *resources, cuimg_error *error) {
    enum { RESOURCE_HEAD_AND_PADDING = 13 };
    const struct bytes sets = iptc_data_sets(resources);
    return put_field(builder, fields, TIFFTAG_RICHTIFFIPTC, TIFF_UNDEFINED, sets, error) &&
           (resources->size <= sets.size + RESOURCE_HEAD_AND_PADDING ||
            put_field(builder, fields, TIFFTAG_PHOTOSHOP, TIFF_BYTE, buffer_bytes(resources),
                      error));
}

bool write_tags(const struct tiff_builder *builder, struct buffer *fields,
                const struct metadata *metadata, cuimg_error *error) {
    struct buffer description = {0};
    bool ok = write_exif(builder, fields, metadata, &description, error) &&
              write_description(builder, fields, metadata, &description, error) &&
              write_resolution(builder, fields, metadata->resolution, error) &&
              put_field(builder, fields, TIFFTAG_ICCPROFILE, TIFF_UNDEFINED,
                        buffer_bytes(&metadata->profile), error) &&
              put_field(builder, fields, TIFFTAG_XMLPACKET, TIFF_BYTE,
                        buffer_bytes(&metadata->xmp.packet), error) &&
              write_iptc(builder, fields, &metadata->iptc, error);
    for (const struct tiff_tag_type *known = GEOTIFF_TAGS; ok && known->tag; known++)
        ok = put_field(builder, fields, known->tag, known->type,
                       tiff_tag_value(&metadata->tiff_tags, known->tag), error);
    buffer_free(&description);
    return ok;
}
