#include "formats/jpeg/reader.h"

#include <string.h>

#include <jerror.h>

#include "formats/admission.h"
#include "formats/cmyk.h"
#include "formats/jpeg/markers.h"
#include "formats/jpeg/source.h"
#include "formats/read_ahead.h"
#include "formats/refusals.h"

enum {
    /* A scan of a few bytes can pass over the whole image. Real files have a dozen or so. */
    MAX_SCANS = 500,
    /* libjpeg gives at most this many rows a call. */
    BATCH_ROWS = MAX_SAMP_FACTOR,
};

struct jpeg_reader {
    struct row_source rows;
    struct jpeg_decompress_struct codec;
    struct jpeg_errors errors;
    struct jpeg_progress_mgr monitor;
    struct jpeg_source source;
};

static void limit_scans(j_common_ptr codec) {
    if (((j_decompress_ptr)codec)->input_scan_number <= MAX_SCANS)
        return;
    error_set(jpeg_error_of(codec->err), CUIMG_ERROR_LIMIT,
              "the JPEG has over the limit of %d scans", MAX_SCANS);
    jpeg_longjmp(codec->err);
}

static void decode_some_rows(struct jpeg_reader *reader, const struct view *band) {
    const int64_t y = reader->codec.output_scanline;
    JSAMPROW rows[BATCH_ROWS];
    const int64_t count = min64(BATCH_ROWS, band->rows.end - y);
    for (int64_t i = 0; i < count; i++)
        rows[i] = view_row(band, y + i);
    jpeg_read_scanlines(&reader->codec, rows, (JDIMENSION)count);
}

static bool read_rows(struct row_source *source, const struct view *band, cuimg_error *error) {
    struct jpeg_reader *reader = (struct jpeg_reader *)source;
    reader->errors.error = error;
    if (setjmp(reader->errors.jump))
        return false;
    if (band->rows.first == 0) {
        jpeg_start_decompress(&reader->codec);
        if (!check_scans(&reader->codec, error))
            return false;
    }
    while (reader->codec.output_scanline < band->rows.end)
        decode_some_rows(reader, band);
    return band->rows.end < band->height || finish_jpeg(&reader->codec, error);
}

static void close_rows(struct row_source *source) {
    struct jpeg_reader *reader = (struct jpeg_reader *)source;
    jpeg_destroy_decompress(&reader->codec);
    free(reader);
}

static int64_t count_blocks(j_decompress_ptr codec) {
    int64_t blocks = 0;
    for (int c = 0; c < codec->num_components; c++)
        blocks +=
            (int64_t)codec->comp_info[c].width_in_blocks * codec->comp_info[c].height_in_blocks;
    return blocks;
}

/* Huffman coding spends a bit on each block's mean, and a sequential file another on its end.
 * Arithmetic coding can fit any flat picture into a few bytes. */
static int64_t least_coded_bytes(j_decompress_ptr codec) {
    return codec->arith_code ? 0 : count_blocks(codec) * (codec->progressive_mode ? 1 : 2) / 8;
}

static bool read_header(struct jpeg_reader *reader, struct bytes file, struct metadata *metadata,
                        cuimg_warnings *warnings, cuimg_error *error) {
    j_decompress_ptr codec = &reader->codec;
    codec->err = catch_jpeg_errors(&reader->errors, error);
    if (setjmp(reader->errors.jump))
        return false;
    jpeg_create_decompress(codec);
    reader->monitor.progress_monitor = limit_scans;
    codec->progress = &reader->monitor;
    attach_jpeg_source(codec, &reader->source, file, warnings);
    return read_jpeg_header(codec, metadata, warnings, error);
}

static void note_coding(j_decompress_ptr codec, struct jpeg_coding *coding) {
    if (codec->jpeg_color_space != JCS_GRAYSCALE && codec->jpeg_color_space != JCS_YCbCr)
        return;
    for (int c = 0; c < codec->num_components; c++) {
        const jpeg_component_info *component = &codec->comp_info[c];
        const JQUANT_TBL *table = component->quant_tbl_no < NUM_QUANT_TBLS
                                      ? codec->quant_tbl_ptrs[component->quant_tbl_no]
                                      : NULL;
        if (!table)
            return;
        coding->components[c].h_sampling = component->h_samp_factor;
        coding->components[c].v_sampling = component->v_samp_factor;
        memcpy(coding->components[c].quantisers, table->quantval, sizeof table->quantval);
    }
    coding->component_count = codec->num_components;
}

static bool judge_header(struct jpeg_reader *reader, struct decoder *decoder, struct input *input,
                         const struct read_options *options, cuimg_error *error) {
    j_decompress_ptr codec = &reader->codec;
    if (!read_header(reader, input->loaded, &decoder->metadata, options->warnings, error)) {
        decoder->header_cut = reader->errors.manager.msg_code == JWRN_JPEG_EOF;
        return false;
    }
    if (codec->out_color_space == JCS_UNKNOWN)
        return fail(error, CUIMG_ERROR_UNSUPPORTED, "cuimg cannot read a JPEG of %d components",
                    codec->num_components);
    /* Only Adobe's segment tells YCCK from CMYK, and the stray bytes may be what is left of it. */
    if (codec->out_color_space == JCS_CMYK && reader->source.saw_stray && !codec->saw_Adobe_marker)
        return fail(error, CUIMG_ERROR_CORRUPT, "the JPEG is damaged: its colour space is lost");
    const struct shape shape = {codec->image_width, codec->image_height,
                                make_layout(codec->num_components, SAMPLE_U8)};
    reader->rows.shape = shape;
    if (jpeg_has_multiple_scans(codec))
        decoder->held_bytes = (uint64_t)count_blocks(codec) * sizeof(JBLOCK);
    const size_t header_size = input->loaded.size - codec->src->bytes_in_buffer;
    return check_dimensions(shape.width, shape.height, options->max_pixels, error) &&
           check_not_truncated(shape, least_coded_bytes(codec), input->size - header_size, error);
}

bool open_jpeg(struct decoder *decoder, struct input *input, const struct read_options *options,
               struct pool *pool, cuimg_error *error) {
    struct jpeg_reader *reader = allocate_zeroed(1, sizeof *reader, error);
    if (!reader)
        return false;
    reader->rows = (struct row_source){.read = read_rows, .close = close_rows};
    decoder->rows = &reader->rows;
    j_decompress_ptr codec = &reader->codec;
    if (!judge_header(reader, decoder, input, options, error) ||
        !load_rest(decoder, reader->rows.shape, input, options, error))
        return false;
    extend_jpeg_source(&reader->source, input->loaded);
    const struct bytes scans = {codec->src->next_input_byte, codec->src->bytes_in_buffer};
    if (!read_late_metadata(scans, &decoder->metadata, options->warnings, error))
        return false;
    decoder->state = codec;
    note_coding(codec, &decoder->metadata.jpeg_coding);
    decoder->stored_bits = codec->data_precision;
    decoder->rows = read_ahead(&reader->rows, pool, error);
    /* The file holds what each ink leaves of white, as Photoshop writes it. */
    return decoder->rows &&
           (codec->out_color_space != JCS_CMYK || read_cmyk_as_rgb(decoder, options, pool, error));
}
