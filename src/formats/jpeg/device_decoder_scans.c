#include "formats/jpeg/device_decoder_scans.h"

#include "formats/bytes.h"
#include "formats/jpeg/device_decoder_entropy.h"
#include "formats/jpeg/segments.h"

enum { DEFINE_HUFFMAN_TABLES = 0xc4, START_OF_SCAN = 0xda, DEFINE_RESTART_INTERVAL = 0xdd };
enum { DC_CLASS, AC_CLASS, CLASSES };
enum { UNSEEN = -1 };

struct progression {
    j_decompress_ptr codec;
    const struct jpeg_frame *frame;
    struct bytes rest; /* of the file */
    uint64_t *nonzero; /* for each block */
    /* The parts of what is staged, and how much of them is used. */
    struct jpeg_bands *bands;
    uint32_t *starts, start_count;
    int16_t *dc;
    uint8_t *data;
    uint32_t data_size;

    uint32_t restart_interval;
    struct jpeg_huffman_table tables[CLASSES][NUM_HUFF_TBLS];
    bool defined[CLASSES][NUM_HUFF_TBLS];
    int missing_bits[JPEG_MAX_COMPONENTS][JPEG_BLOCK_SIZE]; /* of each coefficient, or UNSEEN */
};

struct scan_header {
    int count;
    struct {
        int number, tables[CLASSES];
    } components[JPEG_MAX_COMPONENTS];
    int first, last;      /* of the coefficients, in zigzag order */
    int old_shift, shift; /* the low bits that were left out before, and still are */
};

void copy_huffman_table(struct jpeg_huffman_table *to, const JHUFF_TBL *from) {
    memcpy(to->counts, from->bits + 1, sizeof to->counts);
    memcpy(to->symbols, from->huffval, sizeof to->symbols);
}

static bool take_marker(struct bytes *rest, int code) {
    return take_prefix(rest, (struct bytes){(const uint8_t[]){JPEG_MARKER, (uint8_t)code}, 2});
}

/* Gives no bytes if the segment is cut short. */
static struct bytes take_segment(struct bytes *rest) {
    struct bytes data;
    return take_segment_data(rest, &data) ? data : (struct bytes){0};
}

/* Unstuffs the data up to the next marker, or to the end of the file. */
static void take_data(struct progression *progression) {
    struct bytes *rest = &progression->rest;
    uint8_t *next = progression->data + progression->data_size;
    for (bool stuffed = true; stuffed;) {
        const uint8_t *marker = memchr(rest->data, JPEG_MARKER, rest->size);
        const size_t plain = marker ? (size_t)(marker - rest->data) : rest->size;
        next = mempcpy(next, rest->data, plain);
        *rest = bytes_after(*rest, plain);
        stuffed = take_marker(rest, 0);
        if (stuffed)
            *next++ = JPEG_MARKER;
    }
    memset(next, 0, JPEG_DATA_PADDING);
    progression->data_size = (uint32_t)(next - progression->data);
}

/* Goes on from `interval`, which is all zeros at first, to the next one of a scan. */
static bool take_interval(struct progression *progression, uint32_t mcus,
                          struct interval *interval) {
    const uint32_t first = interval->end_mcu, first_bit = 8 * progression->data_size;
    const uint32_t step = progression->restart_interval ? progression->restart_interval : mcus;
    if (first > 0 && !take_marker(&progression->rest,
                                  JPEG_FIRST_RESTART + (first / step - 1) % JPEG_RESTART_MARKERS))
        return false;
    take_data(progression);
    *interval = (struct interval){progression->data, first_bit, 8 * progression->data_size, first,
                                  (uint32_t)min64(first + step, mcus)};
    return true;
}

static bool read_tables(struct progression *progression, struct bytes segment) {
    do {
        if (segment.size <= JPEG_MAX_CODE_BITS)
            return false;
        const int class = segment.data[0] >> 4, number = segment.data[0] & 15;
        size_t count = 0;
        for (int length = 1; length <= JPEG_MAX_CODE_BITS; length++)
            count += segment.data[length];
        const size_t size = JPEG_MAX_CODE_BITS + count;
        if (class >= CLASSES || number >= NUM_HUFF_TBLS || count > JPEG_MAX_SYMBOLS ||
            size >= segment.size)
            return false;
        memcpy(&progression->tables[class][number], segment.data + 1, size);
        progression->defined[class][number] = true;
        segment = bytes_after(segment, 1 + size);
    } while (segment.size > 0);
    return true;
}

static bool read_restart_interval(struct progression *progression, struct bytes segment) {
    if (segment.size != 2)
        return false;
    progression->restart_interval = load_big_endian(segment.data, 2);
    return true;
}

/* The first that has this name, or -1. */
static int component_named(j_decompress_ptr codec, int name) {
    for (int c = 0; c < codec->num_components; c++)
        if (codec->comp_info[c].component_id == name)
            return c;
    return -1;
}

static bool read_scan_header(j_decompress_ptr codec, struct bytes segment,
                             struct scan_header *header) {
    const int count = header->count = segment.size > 0 ? segment.data[0] : 0;
    if (count < 1 || count > codec->num_components || segment.size != 2 * (size_t)count + 4)
        return false;
    const uint8_t *field = segment.data + 1;
    for (int i = 0, before = -1; i < count; i++, field += 2) {
        const int number = header->components[i].number = component_named(codec, field[0]);
        if (number <= before)
            return false;
        before = number;
        header->components[i].tables[DC_CLASS] = field[1] >> 4;
        header->components[i].tables[AC_CLASS] = field[1] & 15;
    }
    header->first = field[0];
    header->last = field[1];
    header->old_shift = field[2] >> 4;
    header->shift = field[2] & 15;
    return true;
}

/* Whether the scan carries on where earlier ones stopped. */
static bool note_progress(struct progression *progression, const struct scan_header *header) {
    const bool is_ac = header->first > 0, refines = header->old_shift > 0;
    if (is_ac ? header->last < header->first || header->last >= JPEG_BLOCK_SIZE || header->count > 1
              : header->last > 0)
        return false;
    if (header->shift >= JPEG_MAX_AC_BITS || (refines && header->shift != header->old_shift - 1))
        return false;
    for (int i = 0; i < header->count; i++) {
        int *missing_bits = progression->missing_bits[header->components[i].number];
        if (is_ac && missing_bits[0] == UNSEEN)
            return false;
        for (int k = header->first; k <= header->last; k++) {
            if (missing_bits[k] != (refines ? header->old_shift : UNSEEN))
                return false;
            missing_bits[k] = header->shift;
        }
    }
    return true;
}

static bool build_code(const struct progression *progression, int class, int number, int widest,
                       struct scan_code *code) {
    return number < NUM_HUFF_TBLS && progression->defined[class][number] &&
           build_scan_code(code, &progression->tables[class][number], class == DC_CLASS, widest);
}

static void add_dc_blocks(const struct progression *progression, uint32_t component, int place,
                          bool alone, struct dc_scan *scan) {
    const struct jpeg_frame *frame = progression->frame;
    const struct jpeg_sampling sampling = jpeg_sampling_of(frame, component);
    const uint32_t across = alone ? 1 : sampling.across, down = alone ? 1 : sampling.down;
    const uint32_t pitch = frame->mcus_across * sampling.across;
    int16_t *values = progression->dc + jpeg_blocks_before(frame, component);
    for (uint32_t i = 0; i < across * down; i++)
        scan->blocks[scan->mcu_blocks++] = (struct dc_block){
            values + i / across * pitch + i % across, across, down * pitch, place};
}

/* A scan of one component has one block in an MCU, and none that only fill up the frame's MCUs. */
static bool read_dc_scan(struct progression *progression, const struct scan_header *header) {
    const jpeg_component_info *only = &progression->codec->comp_info[header->components[0].number];
    const bool alone = header->count == 1;
    struct dc_scan scan = {.shift = header->shift,
                           .refines = header->old_shift > 0,
                           .mcus_across =
                               alone ? only->width_in_blocks : progression->frame->mcus_across};
    const uint32_t mcus =
        scan.mcus_across * (alone ? only->height_in_blocks : progression->frame->mcus_down);
    for (int i = 0; i < header->count; i++) {
        add_dc_blocks(progression, (uint32_t)header->components[i].number, i, alone, &scan);
        if (!scan.refines &&
            !build_code(progression, DC_CLASS, header->components[i].tables[DC_CLASS],
                        JPEG_MAX_DC_BITS, &scan.codes[i]))
            return false;
    }
    for (struct interval interval = {0}; interval.end_mcu < mcus;)
        if (!take_interval(progression, mcus, &interval) || !decode_dc_interval(&scan, &interval))
            return false;
    return true;
}

static bool read_ac_scan(struct progression *progression, const struct scan_header *header) {
    const uint8_t c = (uint8_t)header->components[0].number;
    const jpeg_component_info *component = &progression->codec->comp_info[c];
    const uint32_t blocks = component->width_in_blocks * component->height_in_blocks;
    struct jpeg_bands *bands = progression->bands;
    struct ac_scan scan = {.first = header->first,
                           .last = header->last,
                           .refines = header->old_shift > 0,
                           .nonzero =
                               progression->nonzero + jpeg_blocks_before(progression->frame, c),
                           .starts = progression->starts + progression->start_count};
    if (bands->count == JPEG_MAX_BANDS ||
        progression->start_count + blocks > jpeg_most_starts(progression->frame) ||
        !build_code(progression, AC_CLASS, header->components[0].tables[AC_CLASS],
                    scan.refines ? 1 : JPEG_MAX_AC_BITS - header->shift, &scan.code))
        return false;
    if (scan.refines)
        prepare_refinement(&scan);
    bands->list[bands->count++] = (struct jpeg_band){.code = scan.code.full,
                                                     .first_start = progression->start_count,
                                                     .blocks_across = component->width_in_blocks,
                                                     .blocks_down = component->height_in_blocks,
                                                     .component = c,
                                                     .first = (uint8_t)header->first,
                                                     .last = (uint8_t)header->last,
                                                     .shift = (uint8_t)header->shift};
    progression->start_count += blocks;
    for (struct interval interval = {0}; interval.end_mcu < blocks;)
        if (!take_interval(progression, blocks, &interval) || !index_ac_interval(&scan, &interval))
            return false;
    return true;
}

static bool read_scan(struct progression *progression, struct bytes segment) {
    struct scan_header header;
    if (!read_scan_header(progression->codec, segment, &header) ||
        !note_progress(progression, &header))
        return false;
    return header.first == 0 ? read_dc_scan(progression, &header)
                             : read_ac_scan(progression, &header);
}

static bool read_later_scans(struct progression *progression) {
    struct bytes *rest = &progression->rest;
    bool ok = true;
    while (ok && !take_marker(rest, JPEG_END_OF_IMAGE)) {
        if (take_marker(rest, DEFINE_HUFFMAN_TABLES))
            ok = read_tables(progression, take_segment(rest));
        else if (take_marker(rest, DEFINE_RESTART_INTERVAL))
            ok = read_restart_interval(progression, take_segment(rest));
        else
            ok = take_marker(rest, START_OF_SCAN) && read_scan(progression, take_segment(rest));
    }
    return ok;
}

/* Where any bits are missing, libjpeg would smooth the blocks. */
static bool is_complete(const struct progression *progression) {
    for (uint32_t c = 0; c < progression->frame->components; c++)
        for (int k = 0; k < JPEG_BLOCK_SIZE; k++)
            if (progression->missing_bits[c][k] != 0)
                return false;
    return true;
}

static void adopt_tables(struct progression *progression, int class, JHUFF_TBL *const *tables) {
    for (int i = 0; i < NUM_HUFF_TBLS; i++) {
        progression->defined[class][i] = tables[i] != NULL;
        if (tables[i])
            copy_huffman_table(&progression->tables[class][i], tables[i]);
    }
}

bool stage_progressive(j_decompress_ptr codec, const struct jpeg_frame *frame, uint8_t *staged) {
    const struct bytes rest = {codec->src->next_input_byte, frame->progressive_size};
    const struct jpeg_progressive_layout layout = jpeg_lay_out_progressive(frame);
    cuimg_error unused;
    struct progression progression = {
        .codec = codec,
        .frame = frame,
        .rest = rest,
        .nonzero = allocate_zeroed(jpeg_block_count(frame), sizeof(uint64_t), &unused),
        .bands = (struct jpeg_bands *)staged,
        .starts = (uint32_t *)(staged + layout.starts),
        .dc = memset(staged + layout.dc, 0, layout.data - layout.dc),
        .data = staged + layout.data,
        .restart_interval = codec->restart_interval};
    progression.bands->count = 0;
    adopt_tables(&progression, DC_CLASS, codec->dc_huff_tbl_ptrs);
    adopt_tables(&progression, AC_CLASS, codec->ac_huff_tbl_ptrs);
    memset(progression.missing_bits, UNSEEN, sizeof progression.missing_bits);
    /* libjpeg has just read the first scan's header, and checked its length. */
    const size_t header_size = 2 * (size_t)codec->comps_in_scan + 4;
    const bool ok = progression.nonzero &&
                    read_scan(&progression, (struct bytes){rest.data - header_size, header_size}) &&
                    read_later_scans(&progression) && is_complete(&progression);
    free(progression.nonzero);
    return ok;
}
