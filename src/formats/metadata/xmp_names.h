/* What XMP's names mean. A packet chooses its own prefix for each namespace. */
#pragma once

#include "formats/metadata/xmp_index.h"

#define RDF_NAMESPACE "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
#define NOTE_NAMESPACE "http://ns.adobe.com/xmp/note/"

enum xmp_namespace {
    IN_RDF,
    IN_XMP,
    IN_NOTE,
    IN_TIFF,
    IN_EXIF,
    IN_PHOTOSHOP,
    IN_REGIONS,
    IN_MICROSOFT_PHOTO,
    IN_IPTC_EXTENSION,
    IN_PANORAMA,
    IN_GOOGLE_CAMERA,
    IN_GOOGLE_IMAGE,
    IN_GOOGLE_DEPTH,
    IN_CONTAINER,
    IN_GAIN_MAP,
    XMP_NAMESPACES
};

/* The one that was last declared for each. */
struct xmp_prefixes {
    struct bytes of[XMP_NAMESPACES];
};

struct xmp_prefixes usual_xmp_prefixes(void);
void xmp_declare(struct xmp_prefixes *prefixes, struct bytes prefix, struct bytes uri);

/* Takes a name without its prefix. */
bool names_position(struct bytes name);

/* These take an element's or attribute's name as it is written. */
enum xmp_role xmp_role_of(const struct xmp_prefixes *prefixes, struct bytes name);
bool is_rdf_root(const struct xmp_prefixes *prefixes, struct bytes name);
bool is_rdf_syntax(const struct xmp_prefixes *prefixes, struct bytes name);
