#include "formats/jpeg/device_decoder.h"

#include <string.h>

#include "core/nontemporal.h"
#include "formats/jpeg/device_decoder_scans.h"

/* What libjpeg-turbo takes for each block, and for each byte beyond what staging takes. */
static const double BLOCK_NS = 60, BYTE_NS = 10;

/* Other libjpegs upsample in other ways. */
#ifdef LIBJPEG_TURBO_VERSION
static const bool MATCHES_THE_CPU = true;
#else
static const bool MATCHES_THE_CPU = false;
#endif

static struct jpeg_sampling sampling_of(const jpeg_component_info *component) {
    return (struct jpeg_sampling){(uint8_t)component->h_samp_factor,
                                  (uint8_t)component->v_samp_factor};
}

static bool find_sampling(j_decompress_ptr codec, struct jpeg_frame *frame) {
    frame->components = (uint32_t)codec->num_components;
    /* A lone component's factors mean nothing. */
    frame->luma = frame->chroma = (struct jpeg_sampling){1, 1};
    if (codec->jpeg_color_space == JCS_GRAYSCALE)
        return true;
    if (codec->jpeg_color_space != JCS_YCbCr)
        return false;
    const struct jpeg_sampling luma = frame->luma = sampling_of(&codec->comp_info[0]),
                               cb = frame->chroma = sampling_of(&codec->comp_info[1]),
                               cr = sampling_of(&codec->comp_info[2]);
    return luma.across <= 2 && luma.down <= 2 && cb.across <= luma.across && cb.down <= luma.down &&
           cb.across == cr.across && cb.down == cr.down &&
           jpeg_mcu_blocks_before(frame, frame->components) <= JPEG_MAX_MCU_BLOCKS;
}

static bool has_usable_quantisers(j_decompress_ptr codec) {
    for (int c = 0; c < codec->num_components; c++) {
        const int number = codec->comp_info[c].quant_tbl_no;
        const JQUANT_TBL *table = number < NUM_QUANT_TBLS ? codec->quant_tbl_ptrs[number] : NULL;
        /* The kernels tell a DC value that has run away by its samples, which 0 would hide. */
        if (!table || table->quantval[0] == 0)
            return false;
        for (int i = 0; i < JPEG_BLOCK_SIZE; i++)
            if (table->quantval[i] > JPEG_MAX_QUANTISER)
                return false;
    }
    return true;
}

static const JHUFF_TBL *table_numbered(JHUFF_TBL *const *tables, int number) {
    return number < NUM_HUFF_TBLS ? tables[number] : NULL;
}

static bool scan_holds_everything(j_decompress_ptr codec) {
    if (codec->comps_in_scan != codec->num_components || codec->Ss != 0 ||
        codec->Se != JPEG_BLOCK_SIZE - 1 || codec->Ah != 0 || codec->Al != 0)
        return false;
    for (int c = 0; c < codec->num_components; c++) {
        const jpeg_component_info *component = &codec->comp_info[c];
        if (codec->cur_comp_info[c] != component ||
            !table_numbered(codec->dc_huff_tbl_ptrs, component->dc_tbl_no) ||
            !table_numbered(codec->ac_huff_tbl_ptrs, component->ac_tbl_no))
            return false;
    }
    return true;
}

static bool describe_scan(j_decompress_ptr codec, struct jpeg_frame *frame) {
    const uint32_t mcus = frame->mcus_across * frame->mcus_down;
    frame->scan_size = (uint32_t)codec->src->bytes_in_buffer;
    frame->interval_mcus =
        codec->restart_interval ? (uint32_t)min64(codec->restart_interval, mcus) : mcus;
    frame->intervals = (uint32_t)ceil_div(mcus, frame->interval_mcus);
    /* An interval takes at least a byte and a marker. */
    return frame->intervals <= frame->scan_size / 3 && scan_holds_everything(codec);
}

static bool accepts(const struct decoder *decoder, struct decode_needs *needs) {
    j_decompress_ptr codec = decoder->state;
    struct jpeg_frame frame = {0};
    const size_t size = codec->src->bytes_in_buffer;
    if (!MATCHES_THE_CPU || codec->data_precision != 8 || size > JPEG_MAX_SCAN_BYTES ||
        codec->arith_code || !find_sampling(codec, &frame) || !has_usable_quantisers(codec))
        return false;
    frame.mcus_across = (uint32_t)ceil_div(codec->image_width, JPEG_BLOCK_SIDE * frame.luma.across);
    frame.mcus_down = (uint32_t)ceil_div(codec->image_height, JPEG_BLOCK_SIDE * frame.luma.down);
    if (codec->progressive_mode)
        frame.progressive_size = (uint32_t)size;
    else if (!describe_scan(codec, &frame))
        return false;
    const size_t data_size = codec->progressive_mode ? jpeg_lay_out_progressive(&frame).size
                                                     : jpeg_padded_scan_size(&frame);
    *needs = (struct decode_needs){.coded_size = sizeof(struct jpeg_tables) + data_size,
                                   .scratch_size = jpeg_decode_scratch_size(&frame),
                                   .spared_ns = BLOCK_NS * jpeg_block_count(&frame) +
                                                BYTE_NS * (double)size};
    memcpy(&needs->settings, &frame, sizeof frame);
    return needs->coded_size <= INT32_MAX;
}

static void stage_tables(j_decompress_ptr codec, struct jpeg_tables *tables) {
    memset(tables, 0, sizeof *tables);
    for (int c = 0; c < codec->num_components; c++) {
        const jpeg_component_info *component = &codec->comp_info[c];
        memcpy(tables->quantisers[c], codec->quant_tbl_ptrs[component->quant_tbl_no]->quantval,
               sizeof tables->quantisers[c]);
        if (codec->progressive_mode)
            continue;
        copy_huffman_table(&tables->dc[c], codec->dc_huff_tbl_ptrs[component->dc_tbl_no]);
        copy_huffman_table(&tables->ac[c], codec->ac_huff_tbl_ptrs[component->ac_tbl_no]);
    }
}

static bool stage(const struct decoder *decoder, const struct decode_needs *needs, uint8_t *coded) {
    j_decompress_ptr codec = decoder->state;
    struct jpeg_frame frame;
    memcpy(&frame, &needs->settings, sizeof frame);
    stage_tables(codec, (struct jpeg_tables *)coded);
    uint8_t *data = coded + sizeof(struct jpeg_tables);
    if (codec->progressive_mode)
        return stage_progressive(codec, &frame, data);
    uint8_t *end =
        copy_nontemporal(data, (struct bytes){codec->src->next_input_byte, frame.scan_size});
    memset(end, 0, jpeg_padded_scan_size(&frame) - frame.scan_size);
    return true;
}

const struct device_decoder jpeg_device_decoder = {
    .accepts = accepts, .stage = stage, .launch = launch_jpeg_decode};
