#include "tests/kernels/jpeg_decode_files.h"

#include <stdio.h>
#include <string.h>

#include <jpeglib.h>

#include "tests/kernels/fixture.h"

enum { MAX_SCANS = 64 };

static uint8_t draw(struct jpeg_recipe *recipe, int x, int y, int channel) {
    const uint32_t noise = random_next(&recipe->seed) >> 24;
    switch (recipe->scene) {
    case SCENE_NOISE:
        return (uint8_t)noise;
    case SCENE_CONTRAST:
        return noise % 2 ? 255 : 0;
    case SCENE_GRAIN:
        return (uint8_t)((x * (channel + 1) + y * (3 - channel)) / 2 + noise % 16);
    case SCENE_PATCHES:
        return (uint8_t)((x / 24 + y / 40) % 5 ? 255 - y / 64 * channel * 40 : (int)noise);
    default:
        return (uint8_t)(250 - 70 * channel);
    }
}

/* DC alone or interleaved, and two bands of AC, each in up to three steps. */
static int plan_scans(jpeg_scan_info *scans, int components, uint64_t *seed) {
    int count = 0;
    const bool together = random_next(seed) % 2;
    const int dc_shift = (int)(random_next(seed) % 3), split = 1 + (int)(random_next(seed) % 62);
    for (int c = 0; c < (together ? 1 : components); c++)
        for (int shift = dc_shift; shift >= 0; shift--)
            scans[count++] = (jpeg_scan_info){together ? components : 1,        {c, 1, 2}, 0, 0,
                                              shift < dc_shift ? shift + 1 : 0, shift};
    for (int band = 0; band < 2 * components; band++) {
        const int first_shift = (int)(random_next(seed) % 3);
        for (int shift = first_shift; shift >= 0; shift--)
            scans[count++] = (jpeg_scan_info){1,
                                              {band / 2},
                                              band % 2 ? 1 : split + 1,
                                              band % 2 ? split : 63,
                                              shift < first_shift ? shift + 1 : 0,
                                              shift};
    }
    return count;
}

static int plan_bands(jpeg_scan_info *scans, int components, int chosen_bands) {
    int count = 0;
    scans[count++] = (jpeg_scan_info){components, {0, 1, 2}, 0, 0, 0, 0};
    for (int c = 0; c < components; c++) {
        const int bands = c == 0 && components > 1 ? 1 : chosen_bands;
        for (int i = 1; i <= bands; i++)
            scans[count++] = (jpeg_scan_info){1, {c}, i, i < bands ? i : 63, 0, 0};
    }
    return count;
}

static void configure(j_compress_ptr codec, struct jpeg_recipe *recipe, jpeg_scan_info *scans) {
    codec->image_width = (JDIMENSION)recipe->width;
    codec->image_height = (JDIMENSION)recipe->height;
    codec->input_components = recipe->factors.chroma ? 3 : 1;
    codec->in_color_space = recipe->factors.chroma ? JCS_RGB : JCS_GRAYSCALE;
    jpeg_set_defaults(codec);
    if (recipe->rgb)
        jpeg_set_colorspace(codec, JCS_RGB);
    jpeg_set_quality(codec, recipe->quality, FALSE);
    for (int c = 0; c < codec->num_components; c++) {
        const int factors = c == 0 ? recipe->factors.luma : recipe->factors.chroma;
        codec->comp_info[c].h_samp_factor = factors >> 4;
        codec->comp_info[c].v_samp_factor = factors & 15;
    }
    codec->restart_interval = (unsigned)recipe->restart_interval;
    codec->optimize_coding = recipe->optimise;
    codec->arith_code = recipe->arithmetic;
    if (recipe->progressive)
        jpeg_simple_progression(codec);
    if (recipe->progressive && recipe->random_scans) {
        codec->scan_info = scans;
        codec->num_scans = plan_scans(scans, codec->num_components, &recipe->seed);
    } else if (recipe->bands) {
        codec->scan_info = scans;
        codec->num_scans = plan_bands(scans, codec->num_components, recipe->bands);
    }
}

static void say_nothing(j_common_ptr codec) {
}

struct buffer cook_jpeg(struct jpeg_recipe recipe) {
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct codec = {.err = jpeg_std_error(&errors)};
    jpeg_scan_info scans[MAX_SCANS];
    uint8_t *data = NULL;
    unsigned long size = 0;
    errors.output_message = say_nothing; /* of coarse quantisers */
    jpeg_create_compress(&codec);
    jpeg_mem_dest(&codec, &data, &size);
    configure(&codec, &recipe, scans);
    jpeg_start_compress(&codec, TRUE);
    const int channels = codec.input_components;
    uint8_t *row = test_malloc((size_t)recipe.width * (size_t)channels);
    for (int y = 0; y < recipe.height; y++) {
        for (int x = 0; x < recipe.width; x++)
            for (int c = 0; c < channels; c++)
                row[x * channels + c] = draw(&recipe, x, y, c);
        jpeg_write_scanlines(&codec, &row, 1);
    }
    test_free(row);
    jpeg_finish_compress(&codec);
    jpeg_destroy_compress(&codec);
    return (struct buffer){data, size, size};
}

static void append(struct buffer *file, const void *data, size_t size) {
    cuimg_error error;
    assert_true(buffer_append(file, data, size, &error));
}

#define PUT_BYTES(jpeg, ...)                                                                       \
    append(&(jpeg)->file, (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))
#define TWO_BYTES(number) (uint8_t)((number) >> 8), (uint8_t)(number)

static void put_table(struct built_jpeg *jpeg, uint8_t class, uint8_t symbols) {
    PUT_BYTES(jpeg, 0xff, 0xc4, TWO_BYTES(19 + symbols), class);
    for (int length = 1; length <= 16; length++)
        PUT_BYTES(jpeg, length == jpeg->code_bits ? symbols : 0);
    for (uint8_t symbol = 0; symbol < symbols; symbol++)
        PUT_BYTES(jpeg, symbol);
}

void start_built_jpeg(struct built_jpeg *jpeg) {
    PUT_BYTES(jpeg, 0xff, 0xd8, 0xff, 0xdb, TWO_BYTES(131), 0x10);
    for (int i = 0; i < 64; i++)
        PUT_BYTES(jpeg, TWO_BYTES(i == 0 ? jpeg->dc_quantiser : jpeg->ac_quantiser));
    PUT_BYTES(jpeg, 0xff, 0xc1, TWO_BYTES(11), 8, TWO_BYTES(8 * jpeg->blocks_down),
              TWO_BYTES(8 * jpeg->blocks_across), 1, 1, 0x11, 0);
    put_table(jpeg, 0x03, 16);
    put_table(jpeg, 0x12, 255);
    PUT_BYTES(jpeg, 0xff, 0xda, TWO_BYTES(8), 1, 1, 0x32, 0, 63, 0);
}

static void put_bits(struct built_jpeg *jpeg, int bits, int count) {
    while (count-- > 0) {
        jpeg->bits = jpeg->bits << 1 | ((uint32_t)bits >> count & 1);
        if (++jpeg->bit_count % 8 != 0)
            continue;
        PUT_BYTES(jpeg, (uint8_t)jpeg->bits);
        if ((uint8_t)jpeg->bits == 0xff)
            PUT_BYTES(jpeg, 0);
    }
}

void put_symbol(struct built_jpeg *jpeg, int symbol, int value) {
    put_bits(jpeg, symbol, jpeg->code_bits);
    put_bits(jpeg, value < 0 ? value - 1 : value, symbol & 15);
}

struct buffer end_built_jpeg(struct built_jpeg *jpeg) {
    put_bits(jpeg, -1, (int)(-jpeg->bit_count % 8));
    PUT_BYTES(jpeg, 0xff, 0xd9);
    return jpeg->file;
}

struct buffer spliced(const struct buffer *file, size_t offset, size_t removed,
                      struct bytes added) {
    struct buffer copy = {0};
    append(&copy, file->data, offset);
    append(&copy, added.data, added.size);
    append(&copy, file->data + offset + removed, file->size - offset - removed);
    return copy;
}

size_t find_marker(const struct buffer *file, int code, bool last) {
    size_t found = 0;
    for (size_t i = 1; i + 1 < file->size && (last || !found); i++)
        if (file->data[i] == 0xff && file->data[i + 1] == code)
            found = i;
    assert_true(found > 0);
    return found;
}
