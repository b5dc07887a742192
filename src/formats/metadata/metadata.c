#include "formats/metadata/metadata.h"

#include <math.h>

#include "formats/bytes.h"
#include "formats/format.h"
#include "formats/metadata/exif.h"
#include "formats/png/text.h"

enum {
    ICC_HEADER_BYTES = 128,
    ICC_COLOUR_SPACE_OFFSET = 16,
    /* Files hold a ratio as two integers, so one that has changed is given this many steps. */
    RATIO_STEPS = 10000,
};

bool metadata_finish(struct metadata *metadata, cuimg_warnings *warnings, cuimg_error *error) {
    return true;
}

static const struct metadata_room *room_of(const struct format *format) {
    static const struct metadata_room none;
    return format->room ? format->room : &none;
}

static bool profile_fits(const struct metadata *metadata, struct layout layout,
                         const struct format *format) {
    const struct bytes profile = buffer_bytes(&metadata->profile);
    const bool gray = colour_channels(layout.channels) == 1 && metadata->palette.count == 0;
    return profile.size >= ICC_HEADER_BYTES && profile.size <= room_of(format)->profile &&
           starts_with(bytes_after(profile, ICC_COLOUR_SPACE_OFFSET),
                       gray ? LITERAL_BYTES("GRAY") : LITERAL_BYTES("RGB "));
}

static struct resolution follow_resolution(struct resolution old, const struct edit *edit) {
    if (edit->transposed)
        old = (struct resolution){old.y, old.x, old.ratio_only};
    const double x = old.x * edit->scale_x, y = old.y * edit->scale_y;
    if (!old.ratio_only)
        return (struct resolution){x, y, false};
    /* Square pixels without a unit say nothing that a stretch should be undone by. */
    if (old.x == old.y || edit->scale_x == edit->scale_y)
        return old;
    return (struct resolution){RATIO_STEPS * x / fmax(x, y), RATIO_STEPS * y / fmax(x, y), true};
}

bool metadata_follow(struct metadata *metadata, const struct edit *edit,
                     const struct format *format, const struct write_options *options,
                     cuimg_warnings *warnings, cuimg_error *error) {
    if (options->strip) {
        metadata_free(metadata);
        metadata->resolution = (struct resolution){0};
        return true;
    }
    if (metadata->profile.size > 0 && !profile_fits(metadata, edit->layout, format)) {
        buffer_free(&metadata->profile);
        buffer_free(&metadata->png_profile);
        warning_add(warnings, PROFILE_DROPPED,
                    "the ICC profile does not fit the result, and is dropped");
    }
    metadata->resolution = follow_resolution(metadata->resolution, edit);
    if (edit->oriented && metadata->orientation != 0) {
        reset_xmp_orientation(&metadata->png_text);
        metadata->orientation = 0;
    }
    if (room_of(format)->exif == 0)
        buffer_free(&metadata->exif);
    if (!exif_follow(&metadata->exif, edit, error))
        return false;
    return metadata->exif.size <= room_of(format)->exif ||
           fail_with_remedy(error, CUIMG_REMEDY_STRIP, CUIMG_ERROR_UNSUPPORTED,
                            "a .%s file cannot hold %zu bytes of EXIF", format->name,
                            metadata->exif.size);
}

void metadata_describe(const struct metadata *metadata, cuimg_file_info *info) {
    const double to_inches = metadata->resolution.ratio_only ? 0 : METRES_PER_INCH;
    info->orientation = metadata->orientation ? metadata->orientation : 1;
    info->dpi_x = metadata->resolution.x * to_inches;
    info->dpi_y = metadata->resolution.y * to_inches;
    info->has_profile = metadata->profile.size > 0;
    info->has_colour_chunks = metadata->png_colour.size > 0;
    info->has_exif = metadata->exif.size > 0;
    info->has_text = metadata->png_text.size > 0;
}

static bool copy_buffer(struct buffer *to, const struct buffer *from, cuimg_error *error) {
    return buffer_append(to, from->data, from->size, error);
}

bool metadata_copy(struct metadata *to, const struct metadata *from, cuimg_error *error) {
    *to = (struct metadata){.orientation = from->orientation,
                            .palette = from->palette,
                            .resolution = from->resolution,
                            .jpeg_coding = from->jpeg_coding};
    if (copy_buffer(&to->profile, &from->profile, error) &&
        copy_buffer(&to->exif, &from->exif, error) &&
        copy_buffer(&to->png_profile, &from->png_profile, error) &&
        copy_buffer(&to->png_colour, &from->png_colour, error) &&
        copy_buffer(&to->png_text, &from->png_text, error))
        return true;
    metadata_free(to);
    return false;
}

void metadata_free(struct metadata *metadata) {
    buffer_free(&metadata->profile);
    buffer_free(&metadata->exif);
    buffer_free(&metadata->png_profile);
    buffer_free(&metadata->png_colour);
    buffer_free(&metadata->png_text);
}
