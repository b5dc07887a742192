#include "formats/metadata/xmp_extension.h"

#include <lcms2_plugin.h> /* for MD5, which profiles use too */
#include <stdio.h>

#include "formats/metadata/xmp_names.h"

#define LINK_START                                                                                 \
    "<rdf:Description xmlns:rdf=\"" RDF_NAMESPACE "\" rdf:about=\"\" "                             \
    "xmlns:xmpNote=\"" NOTE_NAMESPACE "\" xmpNote:HasExtendedXMP=\""
#define LINK_END "\"/>"

enum { LINK_BYTES = sizeof LINK_START LINK_END - 1 + XMP_DIGEST_DIGITS };

static bool insert(struct splice *splice, const uint8_t *at, struct bytes text,
                   cuimg_error *error) {
    return splice_replace(splice, (struct bytes){at, 0}, text, error);
}

static bool names_extension(const struct xmp *xmp, const struct xmp_index *index) {
    const struct bytes digest = {(const uint8_t *)xmp->digest, sizeof xmp->digest};
    for (size_t i = 0; i < xmp_property_count(index); i++)
        if (xmp_properties(index)[i].role == XMP_DIGEST)
            return starts_with(skip_spaces(xmp_properties(index)[i].value), digest);
    return false;
}

static bool declares(const struct xmp_index *index, struct bytes name) {
    for (size_t i = 0; i < xmp_property_count(index); i++) {
        const struct xmp_property *property = &xmp_properties(index)[i];
        if (property->role == XMP_NAMESPACE && same_bytes(property->name, name))
            return true;
    }
    return false;
}

bool xmp_join(struct xmp *xmp, const struct xmp_index *index, cuimg_error *error) {
    if (xmp->extension.size == 0)
        return fail(error, CUIMG_ERROR_CORRUPT, "its segments are missing");
    if (!names_extension(xmp, index))
        return fail(error, CUIMG_ERROR_CORRUPT, "it belongs to other XMP");
    struct xmp_index more;
    bool ok = xmp_index(&more, buffer_bytes(&xmp->extension), error) &&
              ((index->content.data && more.content.data) ||
               fail(error, CUIMG_ERROR_CORRUPT, "no rdf:RDF element"));
    struct splice splice = {.rest = buffer_bytes(&xmp->packet)};
    /* What the extension declares around its content goes into the packet's rdf:RDF tag. */
    for (size_t i = 0; ok && i < xmp_property_count(&more); i++) {
        const struct xmp_property *property = &xmp_properties(&more)[i];
        const struct xmp_index before = {
            .properties = {more.properties.data, i * sizeof *property, 0}};
        if (property->role == XMP_NAMESPACE && !declares(index, property->name) &&
            !declares(&before, property->name))
            ok = insert(&splice, index->content.data - 1, property->whole, error);
    }
    ok = ok && insert(&splice, end_of(index->content), more.content, error);
    buffer_free(&more.properties);
    return splice_end(&splice, ok, &xmp->packet, error);
}

static bool is_movable(const struct xmp_property *property) {
    return !property->nested && property->role != XMP_NAMESPACE;
}

/* The size from which properties must move to save `excess` bytes; 0 if that cannot be done. */
static size_t find_threshold(const struct xmp_index *index, size_t excess) {
    for (size_t threshold = index->root.size; threshold > 0; threshold /= 2) {
        size_t saved = 0;
        for (size_t i = 0; i < xmp_property_count(index); i++) {
            const struct xmp_property *property = &xmp_properties(index)[i];
            if (is_movable(property) && property->whole.size >= threshold)
                saved += property->whole.size;
        }
        if (saved >= excess)
            return threshold;
    }
    return 0;
}

/* Removes either the properties of at least `threshold` bytes, or the others. */
static bool remove_properties(struct splice *splice, const struct xmp_index *index,
                              size_t threshold, bool large, cuimg_error *error) {
    for (size_t i = 0; i < xmp_property_count(index); i++) {
        const struct xmp_property *property = &xmp_properties(index)[i];
        if (is_movable(property) && (property->whole.size >= threshold) == large &&
            !splice_replace(splice, property->whole, (struct bytes){0}, error))
            return false;
    }
    return true;
}

static bool take_digest(struct xmp *xmp, cuimg_error *error) {
    cmsHANDLE md5 = cmsMD5alloc(NULL);
    if (!md5)
        return fail(error, CUIMG_ERROR_MEMORY, "out of memory in Little CMS");
    cmsProfileID sum;
    cmsMD5add(md5, xmp->extension.data, (cmsUInt32Number)xmp->extension.size);
    cmsMD5finish(&sum, md5);
    for (int i = 0; i < XMP_DIGEST_DIGITS; i++)
        xmp->digest[i] = "0123456789ABCDEF"[sum.ID8[i / 2] >> (i % 2 ? 0 : 4) & 0xf];
    return true;
}

/* Fills the extension, and takes what it holds out of the packet that `splice` copies. */
static bool move_properties(struct xmp *xmp, struct splice *splice, const struct xmp_index *index,
                            size_t threshold, cuimg_error *error) {
    struct splice large = {.rest = index->root};
    const bool ok = remove_properties(&large, index, threshold, false, error);
    if (!splice_end(&large, ok, &xmp->extension, error) || !take_digest(xmp, error))
        return false;
    char link[LINK_BYTES + 1];
    snprintf(link, sizeof link, LINK_START "%.*s" LINK_END, XMP_DIGEST_DIGITS, xmp->digest);
    return insert(splice, index->content.data, text_bytes(link), error) &&
           remove_properties(splice, index, threshold, true, error);
}

bool xmp_split(struct xmp *xmp, size_t room, cuimg_error *error) {
    struct splice splice = {.rest = buffer_bytes(&xmp->packet)};
    struct xmp_index index;
    bool ok = xmp_index(&index, splice.rest, error);
    if (ok) {
        const struct bytes tail = bytes_between(end_of(index.root), end_of(splice.rest));
        const struct bytes padding = {tail.data, tail.size - skip_spaces(tail).size};
        const size_t size = xmp->packet.size - padding.size;
        const size_t threshold = size > room && index.content.data
                                     ? find_threshold(&index, size + LINK_BYTES - room)
                                     : 0;
        ok = (threshold == 0 || move_properties(xmp, &splice, &index, threshold, error)) &&
             splice_replace(&splice, padding, (struct bytes){0}, error);
    }
    buffer_free(&index.properties);
    ok = splice_end(&splice, ok, &xmp->packet, error);
    if (xmp->packet.size > room)
        buffer_free(&xmp->extension);
    return ok;
}
