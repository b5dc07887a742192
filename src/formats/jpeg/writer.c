#include "formats/jpeg/writer.h"

#include <string.h>

#include "formats/jpeg/markers.h"
#include "formats/refusals.h"

enum {
    OUTPUT_BYTES = 32 << 10,
    /* From here on, halving the colour's resolution would lose far more than the quantiser does. */
    FULL_COLOUR_QUALITY = 95,
    /* libjpeg keeps eight times a quantiser in 16 bits. This one already makes zero of anything. */
    MAX_QUANTISER = 4095,
};

struct jpeg_writer {
    struct jpeg_compress_struct codec;
    struct jpeg_errors errors;
    struct jpeg_destination_mgr destination;
    struct sink *sink;
    uint8_t output[OUTPUT_BYTES];
};

bool check_jpeg(struct shape shape, const struct write_options *options, cuimg_error *error) {
    return check_may_lose("JPEG", options->labels, error) &&
           check_samples_fit("JPEG", shape.layout, SAMPLE_U8, error) &&
           check_opaque("JPEG", shape.layout, error) &&
           check_sides_fit("JPEG", shape, JPEG_MAX_DIMENSION, error);
}

static void reset_output(j_compress_ptr codec) {
    codec->dest->next_output_byte = ((struct jpeg_writer *)codec)->output;
    codec->dest->free_in_buffer = OUTPUT_BYTES;
}

static void flush_output(j_compress_ptr codec, size_t size) {
    struct jpeg_writer *writer = (struct jpeg_writer *)codec;
    if (!sink_write(writer->sink, writer->output, size, jpeg_error_of(codec->err)))
        jpeg_longjmp(codec->err);
    reset_output(codec);
}

static boolean on_output_full(j_compress_ptr codec) {
    flush_output(codec, OUTPUT_BYTES);
    return TRUE;
}

static void flush_rest(j_compress_ptr codec) {
    flush_output(codec, OUTPUT_BYTES - codec->dest->free_in_buffer);
}

static struct jpeg_writer *create_writer(struct sink *sink, cuimg_error *error) {
    struct jpeg_writer *writer = allocate_zeroed(1, sizeof *writer, error);
    if (!writer)
        return NULL;
    writer->codec.err = catch_jpeg_errors(&writer->errors, error);
    writer->destination = (struct jpeg_destination_mgr){.init_destination = reset_output,
                                                        .empty_output_buffer = on_output_full,
                                                        .term_destination = flush_rest};
    writer->sink = sink;
    return writer;
}

static void destroy_writer(struct jpeg_writer *writer) {
    if (writer)
        jpeg_destroy_compress(&writer->codec);
    free(writer);
}

/* A gray input lends its one table to colour too. */
static void keep_tables(j_compress_ptr codec, const struct jpeg_coding *input) {
    int slot = -1;
    const uint16_t *last = NULL;
    for (int c = 0; c < codec->num_components; c++) {
        const uint16_t *table = input->components[c < input->component_count ? c : 0].quantisers;
        if (!last || memcmp(table, last, DCTSIZE2 * sizeof *table) != 0) {
            unsigned quantisers[DCTSIZE2];
            for (int i = 0; i < DCTSIZE2; i++)
                quantisers[i] = (unsigned)min64(table[i], MAX_QUANTISER);
            jpeg_add_quant_table(codec, ++slot, quantisers, 100, FALSE);
        }
        codec->comp_info[c].quant_tbl_no = slot;
        last = table;
    }
}

/* How many pixels share a sample of chroma. */
struct sampling {
    int across, down;
};

static const struct sampling FULL_COLOUR = {1, 1}, HALF_COLOUR = {2, 2};

/* Full colour stands in where the input has no colour, or a sampling that one scan cannot hold. */
static struct sampling kept_sampling(const struct jpeg_coding *input) {
    if (input->component_count == 1)
        return FULL_COLOUR;
    struct sampling finest = {1, 1};
    for (int c = 1; c < input->component_count; c++) {
        finest.across = (int)max64(finest.across, input->components[c].h_sampling);
        finest.down = (int)max64(finest.down, input->components[c].v_sampling);
    }
    const struct sampling kept = {(int)max64(1, input->components[0].h_sampling / finest.across),
                                  (int)max64(1, input->components[0].v_sampling / finest.down)};
    return kept.across * kept.down + 2 <= C_MAX_BLOCKS_IN_MCU ? kept : FULL_COLOUR;
}

static bool keeps_coding(const struct encoding *encoding) {
    return encoding->options->keep_quality && encoding->metadata->jpeg_coding.component_count > 0;
}

static struct sampling choose_sampling(const struct encoding *encoding) {
    const struct write_options *options = encoding->options;
    if (encoding->shape.layout.channels == 1)
        return FULL_COLOUR;
    if (options->subsampling)
        return options->subsampling == 420 ? HALF_COLOUR : FULL_COLOUR;
    if (keeps_coding(encoding))
        return kept_sampling(&encoding->metadata->jpeg_coding);
    return options->quality >= FULL_COLOUR_QUALITY ? FULL_COLOUR : HALF_COLOUR;
}

static bool configure(struct jpeg_writer *writer, const struct encoding *encoding) {
    j_compress_ptr codec = &writer->codec;
    if (setjmp(writer->errors.jump))
        return false;
    jpeg_create_compress(codec);
    codec->dest = &writer->destination;
    codec->image_width = (JDIMENSION)encoding->shape.width;
    codec->image_height = (JDIMENSION)encoding->shape.height;
    codec->input_components = encoding->shape.layout.channels;
    codec->in_color_space = codec->input_components == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(codec);
    if (keeps_coding(encoding))
        keep_tables(codec, &encoding->metadata->jpeg_coding);
    else
        jpeg_set_quality(codec, encoding->options->quality, TRUE);
    const struct sampling sampling = choose_sampling(encoding);
    codec->comp_info[0].h_samp_factor = sampling.across;
    codec->comp_info[0].v_samp_factor = sampling.down;
    if (encoding->options->progressive)
        jpeg_simple_progression(codec);
    return true;
}

static bool write_head(struct jpeg_writer *writer, const struct metadata *metadata) {
    if (setjmp(writer->errors.jump))
        return false;
    write_jpeg_header(&writer->codec, metadata);
    /* libjpeg holds back the tables and the scan's header until it is first given rows. */
    jpeg_write_scanlines(&writer->codec, NULL, 0);
    flush_rest(&writer->codec);
    return true;
}

static bool write_band(void *context, const struct view *band, cuimg_error *error) {
    struct jpeg_writer *writer = context;
    if (setjmp(writer->errors.jump))
        return false;
    for (int64_t y = band->rows.first; y < band->rows.end; y++) {
        JSAMPROW row = view_row(band, y);
        jpeg_write_scanlines(&writer->codec, &row, 1);
    }
    if (band->rows.end == band->height)
        jpeg_finish_compress(&writer->codec);
    return true;
}

bool write_jpeg(struct row_source *rows, const struct metadata *metadata,
                const struct write_options *options, struct sink *sink, struct pool *pool,
                cuimg_error *error) {
    struct jpeg_writer *writer = create_writer(sink, error);
    const bool ok =
        writer && configure(writer, &(struct encoding){rows->shape, metadata, options}) &&
        write_head(writer, metadata) && rows_for_each_band(rows, pool, write_band, writer, error);
    destroy_writer(writer);
    return ok;
}

bool write_jpeg_head(const struct encoding *encoding, struct sink *sink, cuimg_error *error) {
    struct jpeg_writer *writer = create_writer(sink, error);
    const bool ok = writer && configure(writer, encoding) && write_head(writer, encoding->metadata);
    destroy_writer(writer);
    return ok;
}

bool choose_jpeg_coding(const struct encoding *encoding, struct jpeg_coding *coding,
                        cuimg_error *error) {
    struct jpeg_writer *writer = create_writer(NULL, error);
    const bool ok = writer && configure(writer, encoding);
    *coding = (struct jpeg_coding){.component_count = ok ? writer->codec.num_components : 0};
    for (int c = 0; c < coding->component_count; c++) {
        const jpeg_component_info *component = &writer->codec.comp_info[c];
        const JQUANT_TBL *table = writer->codec.quant_tbl_ptrs[component->quant_tbl_no];
        coding->components[c].h_sampling = component->h_samp_factor;
        coding->components[c].v_sampling = component->v_samp_factor;
        memcpy(coding->components[c].quantisers, table->quantval, sizeof table->quantval);
    }
    destroy_writer(writer);
    return ok;
}
