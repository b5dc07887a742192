#include "formats/jpeg/markers.h"

#include <math.h>

#include <jerror.h>

#include "formats/bytes.h"

enum { EXIF_MARKER = JPEG_APP0 + 1, ICC_MARKER = JPEG_APP0 + 2, LENGTH_BYTES = 2 };
enum { NO_UNIT, PER_INCH, PER_CENTIMETRE };

const struct metadata_room jpeg_room = {MAX_JPEG_PROFILE_BYTES, MAX_JPEG_EXIF_BYTES};

/* They point into the file. libjpeg's own list of saved segments takes quadratic time. */
struct segments {
    struct bytes exif;
    struct bytes profile[MAX_PROFILE_PIECES + 1]; /* by their numbers, which start at 1 */
    int profile_pieces;
};

static struct bytes take_segment(j_decompress_ptr codec) {
    struct jpeg_source_mgr *source = codec->src;
    const struct bytes rest = {source->next_input_byte, source->bytes_in_buffer};
    const size_t length =
        rest.size < LENGTH_BYTES
            ? SIZE_MAX
            : (size_t)max64(LENGTH_BYTES, load_big_endian(rest.data, LENGTH_BYTES));
    if (length > rest.size)
        ERREXIT(codec, JWRN_JPEG_EOF);
    source->next_input_byte += length;
    source->bytes_in_buffer -= length;
    return (struct bytes){rest.data + LENGTH_BYTES, length - LENGTH_BYTES};
}

static boolean on_segment(j_decompress_ptr codec) {
    struct segments *segments = codec->client_data;
    struct bytes data = take_segment(codec);
    if (!segments)
        return TRUE;
    if (codec->unread_marker == EXIF_MARKER) {
        if (segments->exif.size == 0 && starts_with(data, LITERAL_BYTES(EXIF_PREFIX)))
            segments->exif = data;
    } else if (take_prefix(&data, LITERAL_BYTES(ICC_PREFIX)) && data.size >= 2) {
        /* Where a second profile follows, the first one stands. */
        if (segments->profile_pieces == 0)
            segments->profile_pieces = data.data[1];
        if (!segments->profile[data.data[0]].data)
            segments->profile[data.data[0]] = bytes_after(data, 2);
    }
    return TRUE;
}

static bool join_profile(struct buffer *profile, const struct segments *segments,
                         cuimg_error *error) {
    for (int i = 1; i <= segments->profile_pieces; i++) {
        const struct bytes piece = segments->profile[i];
        if (!piece.data)
            return fail(error, CUIMG_ERROR_CORRUPT, "piece %d of the ICC profile is missing", i);
        if (!buffer_append(profile, piece.data, piece.size, error))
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
    struct segments segments = {0};
    codec->client_data = &segments;
    jpeg_set_marker_processor(codec, EXIF_MARKER, on_segment);
    jpeg_set_marker_processor(codec, ICC_MARKER, on_segment);
    jpeg_read_header(codec, TRUE);
    codec->client_data = NULL;
    if (!exif_adopt(metadata, segments.exif, error))
        return false;
    metadata->resolution = find_resolution(codec, buffer_bytes(&metadata->exif));
    return join_profile(&metadata->profile, &segments, error);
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

static void write_segment_bytes(j_compress_ptr codec, struct bytes bytes) {
    for (size_t i = 0; i < bytes.size; i++)
        jpeg_write_m_byte(codec, bytes.data[i]);
}

void write_jpeg_header(j_compress_ptr codec, const struct metadata *metadata) {
    if (metadata->resolution.x > 0)
        set_density(codec, metadata->resolution);
    jpeg_start_compress(codec, TRUE);
    if (metadata->exif.size > 0) {
        const struct bytes prefix = LITERAL_BYTES(EXIF_PREFIX);
        jpeg_write_m_header(codec, EXIF_MARKER, (unsigned)(prefix.size + metadata->exif.size));
        write_segment_bytes(codec, prefix);
        write_segment_bytes(codec, buffer_bytes(&metadata->exif));
    }
    if (metadata->profile.size > 0)
        jpeg_write_icc_profile(codec, metadata->profile.data, (unsigned)metadata->profile.size);
}
