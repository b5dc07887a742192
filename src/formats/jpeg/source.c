#include "formats/jpeg/source.h"

#include <jerror.h>

#include "formats/bytes.h"
#include "kernels/common/arithmetic.h"

#define END_MARKER "\xff\xd9"

enum {
    MARKER_BYTES = 2,
    LENGTH_BYTES = 2,
    RESTART_MARKERS = 8,
    /* A scan's own last byte may be zero. */
    OWN_ZEROS = 1,
    /* libjpeg counts what it has read ahead as left over only at a restart marker. */
    READ_AHEAD_BYTES = 8,
};

static struct jpeg_source *source_of(j_decompress_ptr codec) {
    return (struct jpeg_source *)codec->src;
}

/* What libjpeg has taken of the file. */
static struct bytes taken(const struct jpeg_source *source) {
    return (struct bytes){source->file.data,
                          source->file.size -
                              (source->ran_out ? 0 : source->manager.bytes_in_buffer)};
}

static size_t count_final(struct bytes bytes, uint8_t byte) {
    size_t count = 0;
    while (count < bytes.size && bytes.data[bytes.size - 1 - count] == byte)
        count++;
    return count;
}

/* The zeros at the end, less one that is stuffed after a scan's 0xFF. */
static size_t count_loose_zeros(struct bytes bytes) {
    const size_t zeros = count_final(bytes, 0);
    return zeros - (zeros > 0 && bytes.data[bytes.size - zeros - 1] == UINT8_MAX);
}

/* Before a marker, libjpeg notices if a Huffman-coded scan is cut, but not an arithmetic one. */
static boolean supply_end_marker(j_decompress_ptr codec) {
    struct jpeg_source *source = source_of(codec);
    if (source->ran_out || codec->input_scan_number == 0 || codec->arith_code)
        ERREXIT(codec, JWRN_JPEG_EOF);
    source->ran_out = true;
    source->manager.next_input_byte = source->ending.data;
    source->manager.bytes_in_buffer = source->ending.size;
    return TRUE;
}

static void skip(j_decompress_ptr codec, long count) {
    const size_t size = (size_t)max64(count, 0);
    if (size > codec->src->bytes_in_buffer)
        ERREXIT(codec, JWRN_JPEG_EOF);
    codec->src->next_input_byte += size;
    codec->src->bytes_in_buffer -= size;
}

static void do_nothing(j_decompress_ptr codec) {
}

/* One that has lost its marker may have held the tables for the next scan. */
static bool is_segment(struct bytes bytes) {
    const struct bytes rest = bytes_after(bytes, MARKER_BYTES);
    return rest.size >= LENGTH_BYTES && load_big_endian(rest.data, LENGTH_BYTES) == rest.size;
}

static bool pass_over_stray(struct jpeg_source *source, struct bytes before, size_t count) {
    if (count > before.size || is_segment(bytes_after(before, before.size - count)))
        return false;
    source->saw_stray = true;
    warning_add(source->warnings, "stray bytes",
                "%zu stray bytes between the JPEG's segments are left out", count);
    return true;
}

static void warn_of_padding(struct jpeg_source *source) {
    warning_add(source->warnings, "padding", "padding after a scan of the JPEG is left out");
}

/* The zeros must cover all that is left over, and the scan must not have fed on them, as one does
 * that was cut and filled up. */
static bool pass_over_padding(struct jpeg_source *source, struct bytes before, size_t count,
                              int marker) {
    const size_t zeros = count_loose_zeros(before);
    const bool restarts = marker >= JPEG_RST0 && marker < JPEG_RST0 + RESTART_MARKERS;
    if (count > zeros || zeros - count > OWN_ZEROS + (restarts ? 0 : READ_AHEAD_BYTES) ||
        (marker != JPEG_EOI && zeros <= OWN_ZEROS))
        return false;
    if (marker == JPEG_EOI)
        source->unpadded = before.size - zeros;
    warn_of_padding(source);
    return true;
}

static bool pass_over_extra(j_decompress_ptr codec) {
    struct jpeg_source *source = source_of(codec);
    const size_t count = (unsigned)codec->err->msg_parm.i[0];
    struct bytes before = taken(source);
    before.size -= count_final(before, UINT8_MAX);
    /* What is left over before a restart marker may be reported only at some later marker. */
    if (source->in_scan || (codec->input_scan_number > 0 && codec->restart_interval > 0))
        return pass_over_padding(source, before, count, codec->err->msg_parm.i[1]);
    return pass_over_stray(source, before, count);
}

/* libjpeg-turbo 3 opens these, but decodes them through other calls or by other rules. */
static void check_frame(j_decompress_ptr codec) {
    if (is_lossless_frame(codec->unread_marker))
        ERREXIT1(codec, JERR_SOF_UNSUPPORTED, codec->unread_marker);
    if (codec->data_precision == BITS_IN_JSAMPLE)
        return;
    error_set(jpeg_error_of(codec->err), CUIMG_ERROR_UNSUPPORTED,
              "cuimg cannot read a JPEG of %d bits a sample", codec->data_precision);
    jpeg_longjmp(codec->err);
}

/* libjpeg traces each segment that it reads. */
static void on_message(j_common_ptr common, int level) {
    j_decompress_ptr codec = (j_decompress_ptr)common;
    struct jpeg_source *source = source_of(codec);
    switch (codec->err->msg_code) {
    case JTRC_SOF:
        check_frame(codec);
        break;
    case JTRC_SOS:
        source->in_scan = true;
        break;
    case JTRC_SOI:
    case JTRC_DHT:
    case JTRC_DQT:
    case JTRC_DRI:
        source->in_scan = false;
        break;
    case JWRN_EXTRANEOUS_DATA:
        if (pass_over_extra(codec))
            return;
        break;
    case JWRN_HIT_MARKER:
    case JWRN_MUST_RESYNC:
        if (source->ran_out)
            ERREXIT(codec, JWRN_JPEG_EOF);
        break;
    default:
        break;
    }
    source->next_emit_message(common, level);
}

static void rewind_to(struct jpeg_source *source, struct bytes file, size_t offset) {
    source->file = file;
    source->ran_out = false;
    source->manager.next_input_byte = file.data + offset;
    source->manager.bytes_in_buffer = file.size - offset;
}

void attach_jpeg_source(j_decompress_ptr codec, struct jpeg_source *source, struct bytes file,
                        cuimg_warnings *warnings) {
    *source = (struct jpeg_source){.manager = {.init_source = do_nothing,
                                               .fill_input_buffer = supply_end_marker,
                                               .skip_input_data = skip,
                                               .resync_to_restart = jpeg_resync_to_restart,
                                               .term_source = do_nothing},
                                   .ending = LITERAL_BYTES(END_MARKER),
                                   .warnings = warnings,
                                   .next_emit_message = codec->err->emit_message};
    rewind_to(source, file, 0);
    codec->err->emit_message = on_message;
    codec->src = &source->manager;
}

void extend_jpeg_source(struct jpeg_source *source, struct bytes file) {
    rewind_to(source, file, taken(source).size);
}

static bool lacks_scans(j_decompress_ptr codec) {
    for (int c = 0; codec->progressive_mode && c < codec->num_components; c++)
        for (int k = 0; k < DCTSIZE2; k++)
            if (codec->coef_bits[c][k] != 0)
                return true;
    return false;
}

bool check_scans(j_decompress_ptr codec, cuimg_error *error) {
    const struct jpeg_source *source = source_of(codec);
    /* A file of several scans has been read to its end by now. */
    for (int c = 0; c < codec->num_components; c++)
        if (!codec->comp_info[c].quant_table)
            return fail(error, CUIMG_ERROR_CORRUPT, "truncated: a colour component has no scan");
    if (!lacks_scans(codec))
        return true;
    if (source->ran_out)
        ERREXIT(codec, JWRN_JPEG_EOF);
    if (source->saw_stray)
        return fail(error, CUIMG_ERROR_CORRUPT, "the JPEG is damaged: a scan has lost its header");
    warning_add(source->warnings, "missing scans",
                "the progressive JPEG lacks scans, so some of its detail is missing");
    return true;
}

/* Whether the first `size` bytes and then `ending` are a whole picture with nothing left over. It
 * is decoded at the smallest scale, and not kept. */
static bool is_whole(j_decompress_ptr codec, size_t size, struct bytes ending) {
    struct jpeg_source *source = source_of(codec);
    struct jpeg_errors *errors = (struct jpeg_errors *)codec->err;
    if (errors->error->status == CUIMG_ERROR_MEMORY) /* in an earlier try */
        return false;
    if (setjmp(errors->jump))
        return false;
    jpeg_abort_decompress(codec);
    rewind_to(source, (struct bytes){source->file.data, size}, 0);
    source->ending = ending;
    source->unpadded = 0;
    jpeg_read_header(codec, TRUE);
    codec->scale_num = 1;
    codec->scale_denom = DCTSIZE;
    jpeg_start_decompress(codec);
    JSAMPARRAY row =
        codec->mem->alloc_sarray((j_common_ptr)codec, JPOOL_IMAGE,
                                 codec->output_width * (JDIMENSION)codec->output_components, 1);
    while (codec->output_scanline < codec->output_height)
        jpeg_read_scanlines(codec, row, 1);
    jpeg_finish_decompress(codec);
    return source->unpadded == 0;
}

/* libjpeg reads ahead, so only a run without the zeros shows that the last blocks were not made of
 * them. The first zero is the scan's own if the picture needs its very last bit, since a writer
 * fills a scan's last byte with ones. */
static bool check_without_padding(j_decompress_ptr codec, cuimg_error *error) {
    const size_t size = source_of(codec)->unpadded;
    error->status = CUIMG_OK;
    const bool whole = is_whole(codec, size, LITERAL_BYTES(END_MARKER)) ||
                       (is_whole(codec, size, LITERAL_BYTES("\0" END_MARKER)) &&
                        !is_whole(codec, size, LITERAL_BYTES("\1" END_MARKER)));
    return error->status != CUIMG_ERROR_MEMORY &&
           (whole || fail(error, CUIMG_ERROR_CORRUPT,
                          "truncated: the JPEG's last scan is cut, and filled up with zeros"));
}

bool finish_jpeg(j_decompress_ptr codec, cuimg_error *error) {
    struct jpeg_source *source = source_of(codec);
    jpeg_finish_decompress(codec);
    struct bytes before_end = taken(source);
    if (source->ran_out)
        warning_add(source->warnings, "no end marker", "the JPEG has no EOI marker");
    else
        before_end.size -= MARKER_BYTES;
    /* libjpeg reports no zeros that it has used up, as it does those that fill up a cut. */
    if (source->ran_out && count_loose_zeros(before_end) > OWN_ZEROS)
        source->unpadded = before_end.size - count_loose_zeros(before_end);
    if (count_final(before_end, UINT8_MAX) > (source->ran_out ? 1 : 0))
        warn_of_padding(source);
    /* To the arithmetic decoder, zeros are the same as no bytes. */
    return source->unpadded == 0 || codec->arith_code || check_without_padding(codec, error);
}
