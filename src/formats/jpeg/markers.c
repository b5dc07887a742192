#include "formats/jpeg/markers.h"

#include <math.h>

#include <jerror.h>

#include "formats/jpeg/segments.h"
#include "formats/metadata/comments.h"
#include "formats/metadata/exif.h"
#include "formats/metadata/ifd.h"

#define ICC_PREFIX "ICC_PROFILE\0"
#define XMP_PREFIX "http://ns.adobe.com/xap/1.0/\0"
#define EXTENSION_PREFIX "http://ns.adobe.com/xmp/extension/\0"
#define MPF_PREFIX "MPF\0"
#define PHOTOSHOP_PREFIX "Photoshop 3.0\0"

enum {
    EXIF_XMP_MARKER = JPEG_APP0 + 1,
    ICC_MPF_MARKER = JPEG_APP0 + 2,
    JUMBF_MARKER = JPEG_APP0 + 11,
    PHOTOSHOP_MARKER = JPEG_APP0 + 13,
    MAX_SEGMENT_BYTES = UINT16_MAX - SEGMENT_LENGTH_BYTES,
    /* Each piece of a profile has a byte for its number and one for their count. */
    MAX_PROFILE_PIECES = UINT8_MAX,
    MAX_XMP_BYTES = 65502, /* by XMP's own rule, a little under what fits */
};
enum { NO_UNIT, PER_INCH, PER_CENTIMETRE };

/* Each piece of extended XMP starts with the digest and size of the whole, and its own offset. */
enum {
    EXTENSION_SIZE = XMP_DIGEST_DIGITS,
    EXTENSION_OFFSET = EXTENSION_SIZE + 4,
    EXTENSION_HEADER_BYTES = EXTENSION_OFFSET + 4
};

const struct metadata_room jpeg_room = {
    .profile = MAX_PROFILE_PIECES * (MAX_SEGMENT_BYTES - (sizeof ICC_PREFIX - 1) - 2),
    .exif = MAX_SEGMENT_BYTES - (sizeof EXIF_PREFIX - 1),
    .xmp = MAX_XMP_BYTES,
    .iptc = SIZE_MAX,
    .jpeg_coding = true,
    .xmp_extension = true,
    .comments = true,
    .binary_comments = true};

/* libjpeg's own list of saved segments takes quadratic time. */
struct segments {
    struct metadata *metadata;
    cuimg_warnings *warnings;
    struct bytes profile[MAX_PROFILE_PIECES + 1]; /* by their numbers, which start at 1 */
    int profile_pieces;
};

/* Where a second profile follows, the first one stands. */
static void note_profile_piece(struct segments *segments, struct bytes data) {
    if (segments->profile_pieces == 0)
        segments->profile_pieces = data.data[1];
    if (!segments->profile[data.data[0]].data)
        segments->profile[data.data[0]] = bytes_after(data, 2);
}

/* Pieces come in any order. A missing one leaves zeros, which no XML has. */
static bool read_extension_piece(struct xmp *xmp, struct bytes data, size_t bytes_left,
                                 cuimg_error *error) {
    struct buffer *whole = &xmp->extension;
    const struct bytes piece = bytes_after(data, EXTENSION_HEADER_BYTES);
    const size_t size = load_big_endian(data.data + EXTENSION_SIZE, 4);
    const size_t offset = load_big_endian(data.data + EXTENSION_OFFSET, 4);
    if (whole->size == 0 && size > 0 && size <= piece.size + bytes_left) {
        if (!buffer_reserve(whole, size, error))
            return false;
        whole->size = size;
        memset(whole->data, 0, size);
        memcpy(xmp->digest, data.data, sizeof xmp->digest);
    }
    if (whole->data && offset + piece.size <= whole->size &&
        memcmp(xmp->digest, data.data, sizeof xmp->digest) == 0)
        memcpy(whole->data + offset, piece.data, piece.size);
    return true;
}

/* MPF is a TIFF directory. Its list starts with the main picture, and gives each one's type. */
static bool lists_more_pictures(struct bytes mpf) {
    enum {
        TAG_MP_ENTRY = 0xb002,
        ENTRY_BYTES = 16,
        TYPE_CLASS = 0xff0000,
        PREVIEW_CLASS = 0x010000
    };
    struct ifd_tree tiff;
    if (!ifd_open(&tiff, mpf))
        return false;
    const struct bytes list = ifd_find_value(&tiff, tiff.first_directory, TAG_MP_ENTRY);
    for (size_t at = ENTRY_BYTES; at + ENTRY_BYTES <= list.size; at += ENTRY_BYTES)
        if ((load_integer(list.data + at, 4, tiff.big_endian) & TYPE_CLASS) != PREVIEW_CLASS)
            return true;
    return false;
}

static bool read_segment(struct segments *segments, struct jpeg_segment segment, size_t bytes_left,
                         cuimg_error *error) {
    struct metadata *metadata = segments->metadata;
    struct bytes data = segment.data;
    switch (segment.marker) {
    case JPEG_COM:
        return comment_add(&metadata->comments, (struct comment){.text = data}, error);
    case PHOTOSHOP_MARKER:
        return !take_prefix(&data, LITERAL_BYTES(PHOTOSHOP_PREFIX)) ||
               append_bytes(&metadata->iptc, data, error);
    case JUMBF_MARKER:
        metadata->has_credentials |= contains(data, LITERAL_BYTES("c2pa"));
        return true;
    case ICC_MPF_MARKER:
        if (take_prefix(&data, LITERAL_BYTES(MPF_PREFIX))) {
            metadata->has_more_pictures |= lists_more_pictures(data);
            return true;
        }
        if (take_prefix(&data, LITERAL_BYTES(ICC_PREFIX)) && data.size >= 2)
            note_profile_piece(segments, data);
        return true;
    case EXIF_XMP_MARKER:
        if (take_prefix(&data, LITERAL_BYTES(EXIF_PREFIX)))
            return metadata_add_exif(metadata, data, segments->warnings, error);
        if (take_prefix(&data, LITERAL_BYTES(XMP_PREFIX)))
            return metadata_add_xmp(metadata, data, segments->warnings, error);
        return !take_prefix(&data, LITERAL_BYTES(EXTENSION_PREFIX)) ||
               data.size <= EXTENSION_HEADER_BYTES ||
               read_extension_piece(&metadata->xmp, data, bytes_left, error);
    default:
        return true;
    }
}

/* Those after the header are left to read_late_metadata(). */
static boolean on_segment(j_decompress_ptr codec) {
    struct jpeg_source_mgr *source = codec->src;
    struct bytes rest = {source->next_input_byte, source->bytes_in_buffer};
    struct jpeg_segment segment = {.marker = codec->unread_marker};
    if (!take_segment_data(&rest, &segment.data))
        ERREXIT(codec, JWRN_JPEG_EOF);
    source->next_input_byte = rest.data;
    source->bytes_in_buffer = rest.size;
    if (codec->client_data &&
        !read_segment(codec->client_data, segment, rest.size, jpeg_error_of(codec->err)))
        jpeg_longjmp(codec->err);
    return TRUE;
}

static bool join_profile(struct buffer *profile, const struct segments *segments,
                         cuimg_error *error) {
    for (int i = 1; i <= segments->profile_pieces; i++) {
        if (!segments->profile[i].data) {
            buffer_free(profile);
            warning_add(segments->warnings, DAMAGED_PROFILE,
                        "piece %d of the ICC profile is missing, and the profile is left out", i);
            return true;
        }
        if (!append_bytes(profile, segments->profile[i], error))
            return false;
    }
    return true;
}

static struct resolution find_resolution(j_decompress_ptr codec, struct bytes exif) {
    const double x = codec->X_density, y = codec->Y_density;
    const bool given = codec->saw_JFIF_marker && x > 0 && y > 0;
    if (given && codec->density_unit == PER_INCH)
        return (struct resolution){x / METRES_PER_INCH, y / METRES_PER_INCH, false};
    if (given && codec->density_unit == PER_CENTIMETRE)
        return (struct resolution){x / METRES_PER_CENTIMETRE, y / METRES_PER_CENTIMETRE, false};
    /* JFIF cannot leave the density out, so 1:1 is its way to say nothing. */
    const struct resolution in_exif = exif_resolution(exif);
    return in_exif.x == 0 && given && x != y ? (struct resolution){x, y, true} : in_exif;
}

bool read_jpeg_header(j_decompress_ptr codec, struct metadata *metadata, cuimg_warnings *warnings,
                      cuimg_error *error) {
    static const int markers[] = {EXIF_XMP_MARKER, ICC_MPF_MARKER, JUMBF_MARKER, PHOTOSHOP_MARKER,
                                  JPEG_COM};
    struct segments segments = {.metadata = metadata, .warnings = warnings};
    codec->client_data = &segments;
    for (size_t i = 0; i < COUNT_OF(markers); i++)
        jpeg_set_marker_processor(codec, markers[i], on_segment);
    jpeg_read_header(codec, TRUE);
    codec->client_data = NULL;
    metadata->width = codec->image_width;
    metadata->height = codec->image_height;
    if (!join_profile(&metadata->profile, &segments, error) ||
        !metadata_finish(metadata, warnings, error))
        return false;
    metadata->resolution = find_resolution(codec, buffer_bytes(&metadata->exif.data));
    return true;
}

/* Moves what `to` lacks. Returns whether nothing is left. */
static bool adopt(struct metadata *to, struct metadata *from) {
    if (to->exif.data.size == 0) {
        buffer_free(&to->exif.data);
        to->exif = from->exif;
        from->exif = (struct exif){0};
    }
    if (to->xmp.packet.size == 0) {
        buffer_free(&to->xmp.packet);
        to->xmp = from->xmp;
        from->xmp = (struct xmp){0};
    }
    if (to->iptc.size == 0) {
        buffer_free(&to->iptc);
        to->iptc = from->iptc;
        from->iptc = (struct buffer){0};
    }
    to->has_credentials |= from->has_credentials;
    to->has_more_pictures |= from->has_more_pictures;
    return from->exif.data.size + from->xmp.packet.size + from->iptc.size == 0;
}

/* Viewers look no further than the header, so what follows it must not change how the picture is
 * shown: its orientation does not count, and neither does a profile. */
bool read_late_metadata(struct bytes scans, struct metadata *metadata, cuimg_warnings *warnings,
                        cuimg_error *error) {
    struct metadata late = {.width = metadata->width, .height = metadata->height};
    struct segments segments = {.metadata = &late, .warnings = warnings};
    bool ok = true;
    for (struct jpeg_segment segment; ok && take_next_segment(&scans, &segment);)
        ok = read_segment(&segments, segment, scans.size, error);
    ok = ok && metadata_finish(&late, warnings, error) &&
         append_bytes(&metadata->comments, buffer_bytes(&late.comments), error);
    if (ok && (!adopt(metadata, &late) || segments.profile_pieces > 0))
        warning_add(warnings, "late metadata left out",
                    "a profile, or a second EXIF, XMP or IPTC, follows the JPEG's first scan, and "
                    "is left out");
    metadata_free(&late);
    return ok;
}

/* To within what PNG's whole pixels a metre make of a whole number of this unit. */
static bool is_whole(struct resolution resolution, double metres) {
    return fabs(remainder(resolution.x, 1 / metres)) < 1 &&
           fabs(remainder(resolution.y, 1 / metres)) < 1;
}

static void set_density(j_compress_ptr codec, struct resolution resolution) {
    double scale = METRES_PER_INCH;
    codec->density_unit = PER_INCH;
    const double larger = fmax(resolution.x, resolution.y);
    if (resolution.ratio_only) {
        scale = fmin(1, UINT16_MAX / larger);
        codec->density_unit = NO_UNIT;
    } else if (larger * scale > UINT16_MAX ||
               (!is_whole(resolution, scale) && is_whole(resolution, METRES_PER_CENTIMETRE))) {
        scale = METRES_PER_CENTIMETRE;
        codec->density_unit = PER_CENTIMETRE;
    }
    /* A microscope's scale may be past what JFIF can say, and none is better than a wrong one. */
    const double x = round(resolution.x * scale), y = round(resolution.y * scale);
    if (fmin(x, y) < 1 || fmax(x, y) > UINT16_MAX) {
        codec->density_unit = NO_UNIT;
        return;
    }
    codec->X_density = (UINT16)x;
    codec->Y_density = (UINT16)y;
}

/* jpeg_write_m_byte() makes two calls a byte, and a camera's EXIF has tens of thousands. */
static void write_segment_bytes(j_compress_ptr codec, struct bytes bytes) {
    struct jpeg_destination_mgr *to = codec->dest;
    while (bytes.size > 0) {
        const size_t size = bytes.size < to->free_in_buffer ? bytes.size : to->free_in_buffer;
        to->next_output_byte = mempcpy(to->next_output_byte, bytes.data, size);
        to->free_in_buffer -= size;
        bytes = bytes_after(bytes, size);
        if (to->free_in_buffer == 0 && !to->empty_output_buffer(codec))
            ERREXIT(codec, JERR_CANT_SUSPEND);
    }
}

/* Writes the prefix and as much of the data as fits, and returns the rest. */
static struct bytes write_segment(j_compress_ptr codec, int marker, struct bytes prefix,
                                  struct bytes data) {
    const struct bytes rest = bytes_after(data, MAX_SEGMENT_BYTES - prefix.size);
    data.size -= rest.size;
    jpeg_write_m_header(codec, marker, (unsigned)(prefix.size + data.size));
    write_segment_bytes(codec, prefix);
    write_segment_bytes(codec, data);
    return rest;
}

static void write_segments(j_compress_ptr codec, int marker, struct bytes prefix,
                           struct bytes data) {
    while (data.size > 0)
        data = write_segment(codec, marker, prefix, data);
}

static void write_extension(j_compress_ptr codec, const struct xmp *xmp) {
    uint8_t prefix[sizeof EXTENSION_PREFIX - 1 + EXTENSION_HEADER_BYTES];
    uint8_t *header = mempcpy(prefix, EXTENSION_PREFIX, sizeof EXTENSION_PREFIX - 1);
    memcpy(header, xmp->digest, sizeof xmp->digest);
    store_big_endian(header + EXTENSION_SIZE, (uint32_t)xmp->extension.size, 4);
    for (struct bytes rest = buffer_bytes(&xmp->extension); rest.size > 0;) {
        store_big_endian(header + EXTENSION_OFFSET, (uint32_t)(xmp->extension.size - rest.size), 4);
        rest = write_segment(codec, EXIF_XMP_MARKER, (struct bytes){prefix, sizeof prefix}, rest);
    }
}

void write_jpeg_header(j_compress_ptr codec, const struct metadata *metadata) {
    if (metadata->resolution.x > 0)
        set_density(codec, metadata->resolution);
    jpeg_start_compress(codec, TRUE);
    write_segments(codec, EXIF_XMP_MARKER, LITERAL_BYTES(EXIF_PREFIX),
                   buffer_bytes(&metadata->exif.data));
    write_segments(codec, EXIF_XMP_MARKER, LITERAL_BYTES(XMP_PREFIX),
                   buffer_bytes(&metadata->xmp.packet));
    write_extension(codec, &metadata->xmp);
    if (metadata->profile.size > 0)
        jpeg_write_icc_profile(codec, metadata->profile.data, (unsigned)metadata->profile.size);
    write_segments(codec, PHOTOSHOP_MARKER, LITERAL_BYTES(PHOTOSHOP_PREFIX),
                   buffer_bytes(&metadata->iptc));
    struct comment comment;
    for (struct bytes rest = buffer_bytes(&metadata->comments); take_comment(&rest, &comment);)
        write_segments(codec, JPEG_COM, (struct bytes){0}, comment.text);
}
