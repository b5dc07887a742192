/* Where the properties of an XMP packet are, so that it can be edited and otherwise keep its bytes.
 */
#pragma once

#include "formats/bytes.h"
#include "formats/metadata/edit.h"

/* The roles below GRID_NUMBERS are those of enum grid_number. */
enum xmp_role {
    XMP_OTHER = GRID_NUMBERS,
    XMP_POSITION,
    XMP_COLOURS, /* repeats the colour description */
    XMP_PREVIEW,
    XMP_ATTACHMENT, /* a depth map, gain map or video, or where in the file to find it */
    XMP_SUBJECT,    /* in pixels */
    XMP_REGION,     /* in proportion to the frame */
    XMP_DIGEST,     /* names the extension */
    XMP_NAMESPACE,  /* no property, but a declaration that holds for all of them */
};

struct xmp_property {
    enum xmp_role role;
    bool nested;        /* within the last one before it that is not */
    struct bytes whole; /* an element, or an attribute with the space before it */
    struct bytes name, value;
};

/* Points into the packet. */
struct xmp_index {
    struct buffer properties; /* the outermost ones, and any position, in the packet's order */
    unsigned roles;           /* a bit for each */
    struct bytes root;        /* the outermost element */
    struct bytes content;     /* of rdf:RDF; NULL data if it has none */
};

/* Fails with CUIMG_ERROR_CORRUPT unless the packet is well-formed XML in UTF-8, without a document
 * type: so no entity is ever expanded or fetched. Free the properties in any case. */
bool xmp_index(struct xmp_index *index, struct bytes packet, cuimg_error *error);

static inline struct xmp_property *xmp_properties(const struct xmp_index *index) {
    return (struct xmp_property *)index->properties.data;
}

static inline size_t xmp_property_count(const struct xmp_index *index) {
    return index->properties.size / sizeof(struct xmp_property);
}

/* Copies a packet from front to back, with changes. */
struct splice {
    struct bytes rest;
    struct buffer made;
};

/* Copies up to `old`, and puts `fresh` in its place. Does nothing for what it has passed. */
bool splice_replace(struct splice *splice, struct bytes old, struct bytes fresh,
                    cuimg_error *error);

/* If all was `ok`, copies the rest and replaces `to` by the result. */
bool splice_end(struct splice *splice, bool ok, struct buffer *to, cuimg_error *error);

struct bytes skip_spaces(struct bytes text);
