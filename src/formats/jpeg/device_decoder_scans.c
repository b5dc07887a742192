#include "formats/jpeg/device_decoder_scans.h"

#include "formats/bytes.h"
#include "formats/jpeg/device_decoder_entropy.h"

enum { DEFINE_HUFFMAN_TABLES = 0xc4, START_OF_SCAN = 0xda, DEFINE_RESTART_INTERVAL = 0xdd };
enum { DC_CLASS, AC_CLASS, CLASSES };
enum {
    /* Each may pass over the whole image. Real files have a dozen or so. */
    MAX_SCANS = 100,
    UNSEEN = -1,
};

struct progression {
    j_decompress_ptr codec;
    const struct jpeg_frame *frame;
    struct bytes rest; /* of the file */
    struct coded_blocks blocks;
    uint8_t *unstuffed; /* an interval's data */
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
    const size_t length = rest->size < 2 ? 0 : load_big_endian(rest->data, 2);
    const struct bytes segment = {rest->data, length <= rest->size ? length : 0};
    *rest = bytes_after(*rest, length);
    return bytes_after(segment, 2);
}

/* Copies the data up to the next marker, or to the end of the file. */
static struct bytes take_interval(struct bytes *rest, uint8_t *unstuffed) {
    size_t size = 0;
    for (bool stuffed = true; stuffed;) {
        const uint8_t *marker = memchr(rest->data, JPEG_MARKER, rest->size);
        const size_t plain = marker ? (size_t)(marker - rest->data) : rest->size;
        memcpy(unstuffed + size, rest->data, plain);
        *rest = bytes_after(*rest, plain);
        size += plain;
        stuffed = take_marker(rest, 0);
        if (stuffed)
            unstuffed[size++] = JPEG_MARKER;
    }
    memset(unstuffed + size, 0, JPEG_DATA_PADDING);
    return (struct bytes){unstuffed, size};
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

/* A scan of one component has one block in an MCU, and none that only fill up the frame's MCUs. */
static bool lay_out_scan(const struct progression *progression, const struct scan_header *header,
                         struct scan *scan) {
    const struct jpeg_frame *frame = progression->frame;
    const jpeg_component_info *only = &progression->codec->comp_info[header->components[0].number];
    const bool alone = header->count == 1;
    const int class = header->first > 0 ? AC_CLASS : DC_CLASS;
    scan->first = header->first;
    scan->last = header->last;
    scan->shift = header->shift;
    scan->refines = header->old_shift > 0;
    scan->mcus_across = alone ? only->width_in_blocks : frame->mcus_across;
    scan->mcus = scan->mcus_across * (alone ? only->height_in_blocks : frame->mcus_down);
    scan->count = header->count;
    for (int i = 0; i < header->count; i++) {
        const uint32_t c = (uint32_t)header->components[i].number;
        const struct jpeg_sampling sampling = jpeg_sampling_of(frame, c);
        struct scan_component *component = &scan->components[i];
        component->sampling = alone ? (struct jpeg_sampling){1, 1} : sampling;
        component->first_block = jpeg_blocks_before(frame, c);
        component->blocks_across = frame->mcus_across * sampling.across;
        const int table = header->components[i].tables[class];
        if (class == DC_CLASS && scan->refines)
            continue;
        if (table >= NUM_HUFF_TBLS || !progression->defined[class][table] ||
            !build_scan_code(&component->code, &progression->tables[class][table],
                             class == DC_CLASS))
            return false;
    }
    return true;
}

static bool read_scan(struct progression *progression, struct bytes segment) {
    struct scan_header header;
    struct scan scan;
    if (!read_scan_header(progression->codec, segment, &header) ||
        !note_progress(progression, &header) || !lay_out_scan(progression, &header, &scan))
        return false;
    const uint32_t step = progression->restart_interval ? progression->restart_interval : scan.mcus;
    for (uint32_t mcu = 0, restarts = 0; mcu < scan.mcus; mcu += step) {
        if (mcu > 0 && !take_marker(&progression->rest,
                                    JPEG_FIRST_RESTART + restarts++ % JPEG_RESTART_MARKERS))
            return false;
        const struct bytes data = take_interval(&progression->rest, progression->unstuffed);
        if (!decode_interval(&scan, data, mcu, (uint32_t)min64(step, scan.mcus - mcu),
                             progression->blocks))
            return false;
    }
    return true;
}

static bool read_later_scans(struct progression *progression) {
    struct bytes *rest = &progression->rest;
    bool ok = true;
    for (int scans = 1; ok && !take_marker(rest, JPEG_END_OF_IMAGE);) {
        if (take_marker(rest, DEFINE_HUFFMAN_TABLES))
            ok = read_tables(progression, take_segment(rest));
        else if (take_marker(rest, DEFINE_RESTART_INTERVAL))
            ok = read_restart_interval(progression, take_segment(rest));
        else
            ok = take_marker(rest, START_OF_SCAN) && ++scans <= MAX_SCANS &&
                 read_scan(progression, take_segment(rest));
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

bool decode_progressive_scans(j_decompress_ptr codec, const struct jpeg_frame *frame,
                              int16_t *coefficients) {
    const struct bytes rest = {codec->src->next_input_byte, codec->src->bytes_in_buffer};
    const size_t blocks = jpeg_block_count(frame);
    cuimg_error unused;
    struct progression progression = {
        .codec = codec,
        .frame = frame,
        .rest = rest,
        .blocks = {coefficients, allocate_zeroed(blocks, sizeof(uint64_t), &unused)},
        .unstuffed = allocate(rest.size + JPEG_DATA_PADDING, 1, &unused),
        .restart_interval = codec->restart_interval};
    adopt_tables(&progression, DC_CLASS, codec->dc_huff_tbl_ptrs);
    adopt_tables(&progression, AC_CLASS, codec->ac_huff_tbl_ptrs);
    memset(progression.missing_bits, UNSEEN, sizeof progression.missing_bits);
    memset(coefficients, 0, blocks * JPEG_BLOCK_SIZE * sizeof *coefficients);
    /* libjpeg has just read the first scan's header, and checked its length. */
    const size_t header_size = 2 * (size_t)codec->comps_in_scan + 4;
    const bool ok = progression.blocks.nonzero && progression.unstuffed &&
                    read_scan(&progression, (struct bytes){rest.data - header_size, header_size}) &&
                    read_later_scans(&progression) && is_complete(&progression);
    free(progression.blocks.nonzero);
    free(progression.unstuffed);
    return ok;
}
