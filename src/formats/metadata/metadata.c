#include "formats/metadata/metadata.h"

#include <math.h>

#include "formats/format.h"
#include "formats/metadata/colour.h"
#include "formats/metadata/comments.h"
#include "formats/metadata/exif.h"
#include "formats/metadata/iptc.h"
#include "formats/metadata/xmp.h"
#include "formats/settings.h"

/* Files hold a ratio as two integers, so one that has changed is given this many steps. */
enum { RATIO_STEPS = 10000 };

/* Where a struct metadata has the buffers that it owns. */
static const size_t BUFFERS[] = {
    offsetof(struct metadata, profile),         offsetof(struct metadata, png_profile),
    offsetof(struct metadata, exif.data),       offsetof(struct metadata, xmp.packet),
    offsetof(struct metadata, xmp.extension),   offsetof(struct metadata, iptc),
    offsetof(struct metadata, more_iptc),       offsetof(struct metadata, comments),
    offsetof(struct metadata, tiff_tags.values)};

bool leave_out_damaged(const char *kind, const char *what, cuimg_warnings *warnings,
                       cuimg_error *error) {
    if (error->status != CUIMG_ERROR_CORRUPT && error->status != CUIMG_ERROR_LIMIT)
        return false;
    warning_add(warnings, kind, "%s is damaged, and is left out: %s", what, error->message);
    *error = (cuimg_error){0};
    return true;
}

static bool add_first(struct buffer *first, struct bytes data, const char *kind, const char *what,
                      cuimg_warnings *warnings, cuimg_error *error) {
    if (first->size > 0 && !same_bytes(data, buffer_bytes(first)))
        warning_add(warnings, kind, "a second %s is left out", what);
    return first->size > 0 || append_bytes(first, data, error);
}

bool metadata_add_exif(struct metadata *metadata, struct bytes exif, cuimg_warnings *warnings,
                       cuimg_error *error) {
    return add_first(&metadata->exif.data, exif, DAMAGED_EXIF, "EXIF", warnings, error);
}

bool metadata_add_xmp(struct metadata *metadata, struct bytes packet, cuimg_warnings *warnings,
                      cuimg_error *error) {
    return add_first(&metadata->xmp.packet, packet, DAMAGED_XMP, "XMP packet", warnings, error);
}

bool metadata_finish(struct metadata *metadata, cuimg_warnings *warnings, cuimg_error *error) {
    double in_exif = 0, in_xmp = 0;
    colour_finish(metadata, warnings);
    if (!exif_finish(metadata, &in_exif, warnings, error) ||
        !xmp_finish(&metadata->xmp, &in_xmp, warnings, error))
        return false;
    const double orientation = in_exif != 0 ? in_exif : in_xmp;
    if (orientation >= UPRIGHT + 1 && orientation <= LAST_ORIENTATION)
        metadata->orientation = (int)orientation;
    return iptc_finish(&metadata->iptc, warnings, error) &&
           iptc_merge(&metadata->iptc, &metadata->more_iptc, warnings, error);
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

static void transpose_coding(struct jpeg_coding *coding) {
    const struct jpeg_coding old = *coding;
    for (int c = 0; c < coding->component_count; c++) {
        coding->components[c].h_sampling = old.components[c].v_sampling;
        coding->components[c].v_sampling = old.components[c].h_sampling;
        for (int i = 0; i < 64; i++)
            coding->components[c].quantisers[i] = old.components[c].quantisers[i % 8 * 8 + i / 8];
    }
}

static void strip(struct metadata *metadata) {
    metadata->resolution = (struct resolution){0};
    buffer_free(&metadata->exif.data);
    buffer_free(&metadata->xmp.packet);
    buffer_free(&metadata->iptc);
    buffer_free(&metadata->comments);
    metadata->has_credentials = metadata->has_private_tags = false;
    buffer_free(&metadata->tiff_tags.values);
}

static void warn_of_what_no_output_has(const struct metadata *metadata, cuimg_warnings *warnings) {
    if (metadata->has_credentials)
        warning_add(warnings, "content credentials left out",
                    "the C2PA content credentials hold for the input alone, and are left out");
    if (metadata->has_private_tags)
        warning_add(warnings, "private tags left out",
                    "the private tags of ImageJ or a microscope, with labels, LUTs, ROIs or the "
                    "scale, are left out");
    if (metadata->has_more_pictures)
        warning_add(warnings, ATTACHMENT_DROPPED,
                    "a further picture in the file, such as a gain map or the other half of a "
                    "stereo pair, is left out");
}

/* One warning names them all, since a file has only one of a kind. */
static void leave_out_what_has_no_room(struct metadata *metadata, const struct metadata_room *room,
                                       const char *format, cuimg_warnings *warnings) {
    const struct {
        const char *name;
        struct buffer *buffer;
        size_t room;
        bool matters;
    } kinds[] = {
        {", EXIF", &metadata->exif.data, room->exif,
         metadata->exif.has_text || metadata->exif.has_position},
        {", XMP", &metadata->xmp.packet, room->xmp, xmp_matters(&metadata->xmp)},
        {", IPTC", &metadata->iptc, room->iptc, iptc_matters(&metadata->iptc)},
        {", comments", &metadata->comments, room->comments ? SIZE_MAX : 0,
         comments_matter(&metadata->comments)},
        {has_geotiff(&metadata->tiff_tags) ? ", GeoTIFF" : ", the stack's description",
         &metadata->tiff_tags.values, room->tiff_tags ? SIZE_MAX : 0,
         tiff_tags_matter(&metadata->tiff_tags)},
    };
    char names[sizeof ", EXIF, XMP, IPTC, comments, the stack's description"], *end = names;
    bool too_large = false;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (kinds[i].buffer->size <= kinds[i].room)
            continue;
        buffer_free(kinds[i].buffer);
        too_large |= kinds[i].room > 0;
        if (kinds[i].matters || kinds[i].room > 0)
            end = stpcpy(end, kinds[i].name);
    }
    if (end > names)
        warning_add(warnings, "metadata left out", "left out, for want of %s in a .%s file: %s",
                    too_large ? "room" : "a place", format, names + strlen(", "));
}

static bool has_position(const struct metadata *metadata) {
    return metadata->exif.has_position || xmp_has_position(&metadata->xmp) ||
           comments_have_position(&metadata->comments) ||
           tiff_tags_have_position(&metadata->tiff_tags);
}

bool metadata_follow(struct metadata *metadata, const struct edit *edit,
                     const struct format *format, const struct write_options *options,
                     cuimg_warnings *warnings, cuimg_error *error) {
    static const struct metadata_room no_room;
    const struct metadata_room *room = format->room ? format->room : &no_room;
    struct revision revision = revision_of(edit, metadata->width, metadata->height);
    revision.strip_gps = options->strip_gps;
    revision.had_position = has_position(metadata);
    revision.made_srgb = metadata->made_srgb;
    revision.warnings = warnings;
    warn_of_unused_settings(format, options, warnings);
    if (options->strip)
        strip(metadata);
    warn_of_what_no_output_has(metadata, warnings);
    metadata->resolution = follow_resolution(metadata->resolution, edit);
    if (edit->oriented)
        metadata->orientation = 0;
    if (edit->transposed)
        transpose_coding(&metadata->jpeg_coding);
    if (options->keep_quality && room->jpeg_coding && metadata->jpeg_coding.component_count == 0)
        warning_add(warnings, "quality not kept",
                    "the input is no gray or YCbCr JPEG, so it has no quality to keep; %d is used",
                    options->quality);
    comments_follow(&metadata->comments, &revision, room);
    if (room->iptc > 0)
        iptc_follow(&metadata->iptc, &revision);
    if ((room->exif > 0 && !exif_follow(&metadata->exif, &revision, error)) ||
        (room->tiff_tags &&
         !tiff_tags_follow(&metadata->tiff_tags, &revision, options->more_pages, error)) ||
        (room->xmp > 0 && !xmp_follow(&metadata->xmp, &revision, room, error)))
        return false;
    leave_out_what_has_no_room(metadata, room, format->name, warnings);
    return colour_follow(metadata, edit->layout, room, options, warnings, error);
}

void metadata_describe(const struct metadata *metadata, cuimg_file_info *info) {
    const double to_inches = metadata->resolution.ratio_only ? 0 : METRES_PER_INCH;
    info->orientation = metadata->orientation ? metadata->orientation : UPRIGHT;
    info->dpi_x = metadata->resolution.x * to_inches;
    info->dpi_y = metadata->resolution.y * to_inches;
    info->has_profile = metadata->profile.size > 0;
    info->has_colour_chunks = metadata->colour_tags.count > 0;
    info->has_exif = metadata->exif.data.size > 0;
    info->has_xmp = metadata->xmp.packet.size > 0;
    info->has_iptc = iptc_data_sets(&metadata->iptc).size > 0;
    info->has_gps = has_position(metadata);
    info->has_text = metadata->comments.size > 0;
}

static struct buffer *buffer_of(struct metadata *metadata, size_t index) {
    return (struct buffer *)((uint8_t *)metadata + BUFFERS[index]);
}

bool metadata_copy(struct metadata *to, const struct metadata *from, cuimg_error *error) {
    *to = *from;
    bool ok = true;
    for (size_t i = 0; i < COUNT_OF(BUFFERS); i++) {
        struct buffer *buffer = buffer_of(to, i);
        const struct bytes original = buffer_bytes(buffer);
        *buffer = (struct buffer){0};
        ok = ok && append_bytes(buffer, original, error);
    }
    if (!ok)
        metadata_free(to);
    return ok;
}

void metadata_free(struct metadata *metadata) {
    for (size_t i = 0; i < COUNT_OF(BUFFERS); i++)
        buffer_free(buffer_of(metadata, i));
}
