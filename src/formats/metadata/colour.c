#include "formats/metadata/colour.h"

#include "formats/bytes.h"
#include "formats/format.h"
#include "formats/metadata/icc.h"

static void drop_profile(struct metadata *metadata) {
    buffer_free(&metadata->profile);
    buffer_free(&metadata->png_profile);
}

static void colour_forget(struct metadata *metadata) {
    drop_profile(metadata);
    metadata->colour_tags.count = 0;
    metadata->exif.says_adobe_rgb = false;
}

void colour_made_srgb(struct metadata *metadata) {
    colour_forget(metadata);
    metadata->made_srgb = true;
}

void colour_finish(struct metadata *metadata, cuimg_warnings *warnings) {
    if (metadata->profile.size == 0 || icc_is_whole(buffer_bytes(&metadata->profile)))
        return;
    drop_profile(metadata);
    warning_add(warnings, DAMAGED_PROFILE, "the ICC profile is damaged, and is left out");
}

/* What the metadata says apart from its profile. False for a cICP that is no such space. */
static bool find_space(const struct metadata *metadata, struct colour_space *space) {
    const struct colour_tags *tags = &metadata->colour_tags;
    const uint8_t *code_points = find_colour_tag(tags, COLOUR_CICP);
    if (code_points)
        return space_of_code_points(code_points, space);
    if (tags->count == 0 && metadata->exif.says_adobe_rgb)
        *space = ADOBE_RGB_SPACE;
    else if (tags->count == 0 || find_colour_tag(tags, COLOUR_SRGB))
        *space = SRGB_SPACE;
    else
        *space =
            space_of_gamma(find_colour_tag(tags, COLOUR_GAMA), find_colour_tag(tags, COLOUR_CHRM));
    return true;
}

bool colour_profile(const struct metadata *metadata, bool gray, struct buffer *profile,
                    cuimg_error *error) {
    const struct bytes own = buffer_bytes(&metadata->profile);
    const uint8_t *code_points = find_colour_tag(&metadata->colour_tags, COLOUR_CICP);
    struct colour_space space;
    const bool known = find_space(metadata, &space);
    if (own.size > 0 && (!code_points || !known || icc_describes(own, &space)))
        return append_bytes(profile, own, error);
    if (code_points && !known)
        return fail(error, CUIMG_ERROR_UNSUPPORTED, "cuimg has no ICC profile for cICP %d/%d/%d/%d",
                    code_points[0], code_points[1], code_points[2], code_points[3]);
    return is_srgb_space(&space, gray) || icc_make(profile, &space, gray, error);
}

static bool means_srgb(const struct metadata *metadata, bool gray) {
    if (metadata->profile.size > 0 && !find_colour_tag(&metadata->colour_tags, COLOUR_CICP))
        return icc_describes(buffer_bytes(&metadata->profile), &SRGB_SPACE);
    struct colour_space space;
    return find_space(metadata, &space) && is_srgb_space(&space, gray);
}

/* Leaves the whole description in the profile, or warns that it cannot. */
static bool turn_into_profile(struct metadata *metadata, bool gray, cuimg_warnings *warnings,
                              cuimg_error *error) {
    struct buffer profile = {0};
    const bool made = colour_profile(metadata, gray, &profile, error);
    colour_forget(metadata);
    if (replace_buffer(&metadata->profile, &profile, made))
        return true;
    if (error->status != CUIMG_ERROR_UNSUPPORTED)
        return false;
    warning_add(warnings, PROFILE_DROPPED, "the colour description is left out: %s",
                error->message);
    *error = (cuimg_error){0};
    return true;
}

bool colour_follow(struct metadata *metadata, struct layout layout,
                   const struct metadata_room *room, const struct write_options *options,
                   cuimg_warnings *warnings, cuimg_error *error) {
    if (options->strip_colour) {
        colour_forget(metadata);
        return true;
    }
    const bool gray =
        colour_channels(layout.channels) == 1 && metadata->palette.count == 0 && !room->gray_as_rgb;
    const struct bytes profile = buffer_bytes(&metadata->profile);
    const bool has_tags = metadata->colour_tags.count > 0;
    const bool has_room = room->profile > 0 && profile.size <= room->profile;
    const bool misfit = profile.size > 0 && !(has_room && icc_suits(profile, gray));
    const bool needs_profile = has_tags ? !room->colour_tags
                                        : profile.size == 0 && metadata->exif.says_adobe_rgb &&
                                              metadata->exif.data.size == 0;
    if (!options->strip && !misfit && !needs_profile)
        return true;
    const bool srgb = means_srgb(metadata, gray);
    if (misfit)
        drop_profile(metadata);
    if (!srgb && (misfit || (needs_profile && !has_room)))
        warning_add(warnings, PROFILE_DROPPED, "the colour profile %s, and is left out",
                    has_room ? "does not fit the result's channels"
                             : "has no place in the output's format");
    if ((srgb && options->strip) || room->profile == 0)
        colour_forget(metadata);
    else if (needs_profile)
        return turn_into_profile(metadata, gray, warnings, error);
    return true;
}
