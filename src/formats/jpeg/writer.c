#include "formats/jpeg/writer.h"

#include "formats/jpeg/markers.h"
#include "formats/refusals.h"

enum {
    OUTPUT_BYTES = 32 << 10,
    /* From here on, halving the colour's resolution would lose far more than the quantiser does. */
    FULL_COLOUR_QUALITY = 95,
};

struct jpeg_writer {
    struct jpeg_compress_struct codec;
    struct jpeg_trap trap;
    struct jpeg_destination_mgr destination;
    struct sink *sink;
    uint8_t output[OUTPUT_BYTES];
};

bool check_jpeg(struct shape shape, const struct write_options *options, cuimg_error *error) {
    return check_samples_fit("JPEG", shape.layout, SAMPLE_U8, error) &&
           check_opaque("JPEG", shape.layout, error) &&
           check_sides_fit("JPEG", shape, JPEG_MAX_DIMENSION, error);
}

static void reset_output(j_compress_ptr codec) {
    codec->dest->next_output_byte = ((struct jpeg_writer *)codec)->output;
    codec->dest->free_in_buffer = OUTPUT_BYTES;
}

static void flush_output(j_compress_ptr codec, size_t size) {
    struct jpeg_writer *writer = (struct jpeg_writer *)codec;
    if (!sink_write(writer->sink, writer->output, size, trap_error(codec->err)))
        jpeg_longjmp(codec->err);
    reset_output(codec);
}

static boolean on_output_full(j_compress_ptr codec) {
    flush_output(codec, OUTPUT_BYTES);
    return TRUE;
}

static void on_output_end(j_compress_ptr codec) {
    flush_output(codec, OUTPUT_BYTES - codec->dest->free_in_buffer);
}

static bool start_encoding(struct jpeg_writer *writer, struct shape shape,
                           const struct metadata *metadata, int quality) {
    j_compress_ptr codec = &writer->codec;
    if (setjmp(writer->trap.jump))
        return false;
    jpeg_create_compress(codec);
    codec->dest = &writer->destination;
    codec->image_width = (JDIMENSION)shape.width;
    codec->image_height = (JDIMENSION)shape.height;
    codec->input_components = shape.layout.channels;
    codec->in_color_space = shape.layout.channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(codec);
    jpeg_set_quality(codec, quality, TRUE);
    if (quality >= FULL_COLOUR_QUALITY)
        codec->comp_info[0].h_samp_factor = codec->comp_info[0].v_samp_factor = 1;
    write_jpeg_header(codec, metadata);
    return true;
}

static bool write_band(void *context, const struct view *band, cuimg_error *error) {
    struct jpeg_writer *writer = context;
    if (setjmp(writer->trap.jump))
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
    struct jpeg_writer *writer = allocate_zeroed(1, sizeof *writer, error);
    if (!writer)
        return false;
    writer->codec.err = set_jpeg_trap(&writer->trap, error);
    writer->destination = (struct jpeg_destination_mgr){.init_destination = reset_output,
                                                        .empty_output_buffer = on_output_full,
                                                        .term_destination = on_output_end};
    writer->sink = sink;
    const bool ok = start_encoding(writer, rows->shape, metadata, options->quality) &&
                    rows_for_each_band(rows, pool, write_band, writer, error);
    jpeg_destroy_compress(&writer->codec);
    free(writer);
    return ok;
}
