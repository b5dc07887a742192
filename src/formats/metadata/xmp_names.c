#include "formats/metadata/xmp_names.h"

#include <strings.h>

/* clang-format off */
#define TEXT(text) {(const uint8_t *)(text), sizeof(text) - 1}
/* clang-format on */

static const struct {
    struct bytes prefix, uri;
} NAMESPACES[XMP_NAMESPACES] = {
    [IN_RDF] = {TEXT("rdf"), TEXT(RDF_NAMESPACE)},
    [IN_XMP] = {TEXT("xmp"), TEXT("http://ns.adobe.com/xap/1.0/")},
    [IN_NOTE] = {TEXT("xmpNote"), TEXT(NOTE_NAMESPACE)},
    [IN_TIFF] = {TEXT("tiff"), TEXT("http://ns.adobe.com/tiff/1.0/")},
    [IN_EXIF] = {TEXT("exif"), TEXT("http://ns.adobe.com/exif/1.0/")},
    [IN_PHOTOSHOP] = {TEXT("photoshop"), TEXT("http://ns.adobe.com/photoshop/1.0/")},
    [IN_REGIONS] = {TEXT("mwg-rs"), TEXT("http://www.metadataworkinggroup.com/schemas/regions/")},
    [IN_MICROSOFT_PHOTO] = {TEXT("MP"), TEXT("http://ns.microsoft.com/photo/1.2/")},
    [IN_IPTC_EXTENSION] = {TEXT("Iptc4xmpExt"),
                           TEXT("http://iptc.org/std/Iptc4xmpExt/2008-02-29/")},
    [IN_PANORAMA] = {TEXT("GPano"), TEXT("http://ns.google.com/photos/1.0/panorama/")},
    [IN_GOOGLE_CAMERA] = {TEXT("GCamera"), TEXT("http://ns.google.com/photos/1.0/camera/")},
    [IN_GOOGLE_IMAGE] = {TEXT("GImage"), TEXT("http://ns.google.com/photos/1.0/image/")},
    [IN_GOOGLE_DEPTH] = {TEXT("GDepth"), TEXT("http://ns.google.com/photos/1.0/depthmap/")},
    [IN_CONTAINER] = {TEXT("Container"), TEXT("http://ns.google.com/photos/1.0/container/")},
    [IN_GAIN_MAP] = {TEXT("hdrgm"), TEXT("http://ns.adobe.com/hdr-gain-map/1.0/")},
};

/* A name stands for all that start with it. */
static const struct {
    enum xmp_namespace space;
    int role;
    struct bytes name;
} PROPERTIES[] = {
    {IN_TIFF, GRID_ORIENTATION, TEXT("Orientation")},
    {IN_TIFF, GRID_WIDTH, TEXT("ImageWidth")},
    {IN_TIFF, GRID_HEIGHT, TEXT("ImageLength")},
    {IN_TIFF, GRID_HEIGHT, TEXT("ImageHeight")},
    {IN_TIFF, GRID_X_RESOLUTION, TEXT("XResolution")},
    {IN_TIFF, GRID_Y_RESOLUTION, TEXT("YResolution")},
    {IN_EXIF, GRID_WIDTH, TEXT("PixelXDimension")},
    {IN_EXIF, GRID_HEIGHT, TEXT("PixelYDimension")},
    {IN_EXIF, GRID_X_FOCAL_PLANE, TEXT("FocalPlaneXResolution")},
    {IN_EXIF, GRID_Y_FOCAL_PLANE, TEXT("FocalPlaneYResolution")},
    {IN_EXIF, XMP_SUBJECT, TEXT("SubjectArea")},
    {IN_EXIF, XMP_SUBJECT, TEXT("SubjectLocation")},
    {IN_PHOTOSHOP, XMP_COLOURS, TEXT("ICCProfile")},
    {IN_EXIF, XMP_COLOURS, TEXT("ColorSpace")},
    {IN_TIFF, XMP_COLOURS, TEXT("WhitePoint")},
    {IN_TIFF, XMP_COLOURS, TEXT("PrimaryChromaticities")},
    {IN_XMP, XMP_PREVIEW, TEXT("Thumbnails")},
    {IN_XMP, XMP_PREVIEW, TEXT("PageInfo")},
    {IN_NOTE, XMP_DIGEST, TEXT("HasExtendedXMP")},
    {IN_REGIONS, XMP_REGION, TEXT("Regions")},
    {IN_MICROSOFT_PHOTO, XMP_REGION, TEXT("RegionInfo")},
    {IN_IPTC_EXTENSION, XMP_REGION, TEXT("ImageRegion")},
    {IN_PANORAMA, XMP_REGION, TEXT("CroppedArea")},
    {IN_PANORAMA, XMP_REGION, TEXT("FullPano")},
    {IN_GOOGLE_CAMERA, XMP_ATTACHMENT, TEXT("MotionPhoto")},
    {IN_GOOGLE_CAMERA, XMP_ATTACHMENT, TEXT("MicroVideo")},
    {IN_GOOGLE_IMAGE, XMP_ATTACHMENT, TEXT("")},
    {IN_GOOGLE_DEPTH, XMP_ATTACHMENT, TEXT("")},
    {IN_CONTAINER, XMP_ATTACHMENT, TEXT("")},
    {IN_GAIN_MAP, XMP_ATTACHMENT, TEXT("")},
};

/* Its prefix is empty if it has none. */
struct qualified_name {
    struct bytes prefix, local;
};

static struct qualified_name split_name(struct bytes name) {
    const uint8_t *colon = memchr(name.data, ':', name.size);
    if (!colon)
        return (struct qualified_name){{name.data, 0}, name};
    return (struct qualified_name){bytes_between(name.data, colon),
                                   bytes_between(colon + 1, end_of(name))};
}

struct xmp_prefixes usual_xmp_prefixes(void) {
    struct xmp_prefixes prefixes;
    for (int i = 0; i < XMP_NAMESPACES; i++)
        prefixes.of[i] = NAMESPACES[i].prefix;
    return prefixes;
}

void xmp_declare(struct xmp_prefixes *prefixes, struct bytes prefix, struct bytes uri) {
    for (int i = 0; i < XMP_NAMESPACES; i++)
        if (same_bytes(uri, NAMESPACES[i].uri))
            prefixes->of[i] = prefix;
        else if (same_bytes(prefix, prefixes->of[i]))
            prefixes->of[i] = LITERAL_BYTES(":"); /* which no prefix can be */
}

/* In any namespace, since drones and phones have their own. DJI misspells one. */
bool names_position(struct bytes name) {
    static const char *const names[] = {"Latitude", "Longitude", "Longtitude", "AbsoluteAltitude"};
    if (name.size >= 3 && strncasecmp((const char *)name.data, "GPS", 3) == 0)
        return true;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const size_t size = strlen(names[i]);
        if (name.size >= size &&
            strncasecmp((const char *)end_of(name) - size, names[i], size) == 0)
            return true;
    }
    return false;
}

enum xmp_role xmp_role_of(const struct xmp_prefixes *prefixes, struct bytes name) {
    const struct qualified_name parts = split_name(name);
    for (size_t i = 0; i < COUNT_OF(PROPERTIES); i++)
        if (same_bytes(parts.prefix, prefixes->of[PROPERTIES[i].space]) &&
            starts_with(parts.local, PROPERTIES[i].name))
            return PROPERTIES[i].role;
    return names_position(parts.local) ? XMP_POSITION : XMP_OTHER;
}

bool is_rdf_root(const struct xmp_prefixes *prefixes, struct bytes name) {
    const struct qualified_name parts = split_name(name);
    return same_bytes(parts.prefix, prefixes->of[IN_RDF]) &&
           same_bytes(parts.local, LITERAL_BYTES("RDF"));
}

bool is_rdf_syntax(const struct xmp_prefixes *prefixes, struct bytes name) {
    const struct bytes prefix = split_name(name).prefix;
    return prefix.size == 0 || same_bytes(prefix, LITERAL_BYTES("xml")) ||
           same_bytes(prefix, prefixes->of[IN_RDF]);
}
