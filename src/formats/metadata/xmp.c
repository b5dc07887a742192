#include "formats/metadata/xmp.h"

#include <math.h>
#include <stdio.h>

#include "formats/metadata/xmp_extension.h"

static bool has_role(unsigned roles, enum xmp_role role) {
    return roles >> role & 1;
}

bool xmp_has_position(const struct xmp *xmp) {
    return has_role(xmp->roles, XMP_POSITION);
}

bool xmp_matters(const struct xmp *xmp) {
    return xmp->roles & (1U << XMP_OTHER | 1U << XMP_POSITION | 1U << XMP_REGION);
}

static double take_digits(struct bytes *text, double number, double *scale) {
    while (text->size > 0 && text->data[0] >= '0' && text->data[0] <= '9') {
        *scale *= 10;
        number = 10 * number + (text->data[0] - '0');
        *text = bytes_after(*text, 1);
    }
    return number;
}

/* An integer, a decimal or a fraction; else 0. strtod() would go by the locale. */
static double parse_rational(struct bytes text) {
    double unused = 1, denominator = 1;
    text = skip_spaces(text);
    double number = take_digits(&text, 0, &unused);
    if (take_prefix(&text, LITERAL_BYTES(".")))
        number = take_digits(&text, number, &denominator);
    else if (take_prefix(&text, LITERAL_BYTES("/")))
        denominator = take_digits(&text, 0, &unused);
    return denominator > 0 && isfinite(number / denominator) && skip_spaces(text).size == 0
               ? number / denominator
               : 0;
}

static struct grid find_grid(const struct xmp_index *index) {
    struct grid grid = {0};
    for (size_t i = 0; i < xmp_property_count(index); i++) {
        const struct xmp_property *property = &xmp_properties(index)[i];
        if (property->role < XMP_OTHER)
            grid.numbers[property->role] = parse_rational(property->value);
    }
    return grid;
}

/* What a writer left after the packet's trailer, or as the end of a C string, is not XML. */
static void trim(struct buffer *packet) {
    const struct bytes trailer = LITERAL_BYTES("<?xpacket end=");
    const struct bytes text = without_final_zeros(buffer_bytes(packet));
    const uint8_t *end =
        text.size ? memmem(text.data, text.size, trailer.data, trailer.size) : NULL;
    end = end ? memchr(end, '>', (size_t)(end_of(text) - end)) : NULL;
    const bool junk = end && skip_spaces(bytes_between(end + 1, end_of(text))).size > 0;
    packet->size = junk ? (size_t)(end + 1 - text.data) : text.size;
}

static bool index_whole_packet(struct xmp *xmp, struct xmp_index *index, cuimg_warnings *warnings,
                               cuimg_error *error) {
    if (!xmp_index(index, buffer_bytes(&xmp->packet), error))
        return false;
    if (xmp->extension.size == 0 && !has_role(index->roles, XMP_DIGEST))
        return true;
    trim(&xmp->extension);
    if (!xmp_join(xmp, index, error))
        return leave_out_damaged(DAMAGED_XMP, "the extended XMP", warnings, error);
    buffer_free(&index->properties);
    return xmp_index(index, buffer_bytes(&xmp->packet), error);
}

bool xmp_finish(struct xmp *xmp, double *orientation, cuimg_warnings *warnings,
                cuimg_error *error) {
    if (xmp->packet.size == 0 && xmp->extension.size == 0)
        return true;
    trim(&xmp->packet);
    struct xmp_index index;
    const bool ok = index_whole_packet(xmp, &index, warnings, error);
    if (ok) {
        xmp->roles = index.roles;
        *orientation = find_grid(&index).numbers[GRID_ORIENTATION];
    } else {
        buffer_free(&xmp->packet);
    }
    buffer_free(&index.properties);
    buffer_free(&xmp->extension);
    return ok || leave_out_damaged(DAMAGED_XMP, "the XMP", warnings, error);
}

static unsigned roles_to_remove(const struct revision *revision) {
    return 1U << XMP_PREVIEW | 1U << XMP_ATTACHMENT | 1U << XMP_DIGEST |
           (unsigned)revision->strip_gps << XMP_POSITION |
           (unsigned)revision->made_srgb << XMP_COLOURS |
           (unsigned)!revision->same_grid << XMP_SUBJECT |
           (unsigned)!revision->same_frame << XMP_REGION;
}

static bool replace_number(struct splice *splice, const struct xmp_property *property,
                           double number, cuimg_error *error) {
    const uint32_t denominator = grid_denominator(number);
    const double numerator = round(number * denominator);
    /* An empty element has no place for a value. */
    if (numerator < 1 || numerator > UINT32_MAX || property->value.size == 0)
        return splice_replace(splice, property->whole, (struct bytes){0}, error);
    char text[sizeof "4294967295/4294967295"];
    if ((int)property->role < GRID_X_RESOLUTION)
        snprintf(text, sizeof text, "%u", (unsigned)number);
    else
        snprintf(text, sizeof text, "%u/%u", (unsigned)numerator, denominator);
    return splice_replace(splice, property->value, text_bytes(text), error);
}

static bool edit_packet(struct buffer *packet, unsigned removed, const struct revision *revision,
                        cuimg_error *error) {
    struct splice splice = {.rest = buffer_bytes(packet)};
    struct xmp_index index;
    bool ok = xmp_index(&index, splice.rest, error);
    const struct grid grid = grid_follow(ok ? find_grid(&index) : (struct grid){0}, revision->edit);
    for (size_t i = 0; ok && i < xmp_property_count(&index); i++) {
        const struct xmp_property *property = &xmp_properties(&index)[i];
        if (has_role(removed, property->role))
            ok = splice_replace(&splice, property->whole, (struct bytes){0}, error);
        else if (property->role < XMP_OTHER &&
                 !grid_tag_stands(parse_rational(property->value), grid.numbers[property->role],
                                  revision))
            ok = replace_number(&splice, property, grid.numbers[property->role], error);
    }
    buffer_free(&index.properties);
    return splice_end(&splice, ok, packet, error);
}

bool xmp_follow(struct xmp *xmp, const struct revision *revision, const struct metadata_room *room,
                cuimg_error *error) {
    if (xmp->packet.size == 0)
        return true;
    const unsigned removed = xmp->roles & roles_to_remove(revision);
    const unsigned numbers = xmp->roles & ((1U << GRID_NUMBERS) - 1);
    if (has_role(removed, XMP_REGION))
        warn_of_lost_regions(revision);
    if (has_role(removed, XMP_ATTACHMENT))
        warning_add(revision->warnings, ATTACHMENT_DROPPED,
                    "a depth map, gain map, original or video that the XMP names is left out");
    if ((removed || numbers) && !edit_packet(&xmp->packet, removed, revision, error))
        return false;
    return xmp->packet.size <= room->xmp || !room->xmp_extension ||
           xmp_split(xmp, room->xmp, error);
}
