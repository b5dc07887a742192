#include "formats/jpeg/device_decoder_entropy.h"

#include <endian.h>
#include <string.h>

#include "core/vectorise.h"

struct reader {
    const uint8_t *next;
    uint64_t bits; /* the first is highest */
    unsigned count;
    uint32_t empty_blocks; /* what is left of a run of blocks without a new symbol.value */
};

/* Leaves at least 56 bits. */
SPECIALISED void refill(struct reader *reader) {
    uint64_t word;
    memcpy(&word, reader->next, sizeof word);
    reader->bits |= be64toh(word) >> reader->count;
    reader->next += (63 - reader->count) / 8;
    reader->count |= 56;
}

SPECIALISED uint64_t take_bits(struct reader *reader, unsigned count) {
    const uint64_t bits = reader->bits >> 1 >> (63 - count);
    reader->bits <<= count;
    reader->count -= count;
    return bits;
}

SPECIALISED int64_t bits_left(const struct reader *reader, struct bytes data) {
    return (data.data + data.size - reader->next) * 8 + reader->count;
}

/* A code that the table lacks gives a value too wide for any scan. */
static struct scan_symbol find_symbol(const struct scan_code *code, uint32_t window) {
    const uint32_t length = jpeg_code_length(&code->ranges, window, 1);
    if (length > JPEG_MAX_CODE_BITS)
        return (struct scan_symbol){.bits = JPEG_MAX_CODE_BITS, .value_bits = UINT8_MAX};
    const uint8_t byte = code->symbols[jpeg_symbol_place(&code->ranges, window, length)];
    const uint8_t value_bits = byte & 15, bits = (uint8_t)(length + value_bits);
    return (struct scan_symbol){(int16_t)jpeg_value(window >> (32 - bits), value_bits), bits,
                                byte >> 4, value_bits,
                                value_bits == 0 && byte != JPEG_SIXTEEN_ZEROS};
}

bool build_scan_code(struct scan_code *code, const struct jpeg_huffman_table *table, bool is_dc) {
    if (!jpeg_assign_codes(&code->ranges, table, is_dc))
        return false;
    code->symbols = table->symbols;
    for (uint32_t i = 0; i < COUNT_OF(code->quick);) {
        const struct scan_symbol symbol = find_symbol(code, i << (32 - SCAN_QUICK_BITS));
        if (symbol.bits > SCAN_QUICK_BITS)
            code->quick[i++] = (struct scan_symbol){0};
        else
            for (int copies = 1 << (SCAN_QUICK_BITS - symbol.bits); copies > 0; copies--)
                code->quick[i++] = symbol;
    }
    return true;
}

SPECIALISED struct scan_symbol take_symbol(struct reader *reader, const struct scan_code *code) {
    refill(reader);
    struct scan_symbol symbol = code->quick[reader->bits >> (64 - SCAN_QUICK_BITS)];
    if (__builtin_expect(symbol.bits == 0, 0))
        symbol = find_symbol(code, (uint32_t)(reader->bits >> 32));
    take_bits(reader, symbol.bits);
    return symbol;
}

/* If the symbol ends the block, notes how many more end with it. */
SPECIALISED bool ends_block(struct reader *reader, struct scan_symbol symbol) {
    if (symbol.ends_block)
        reader->empty_blocks = (1U << symbol.zeros) + (uint32_t)take_bits(reader, symbol.zeros) - 1;
    return symbol.ends_block;
}

SPECIALISED bool decode_dc(struct reader *reader, const struct scan *scan,
                           const struct scan_code *code, int *prediction, int16_t *block) {
    if (scan->refines) {
        refill(reader);
        block[0] = (int16_t)(block[0] | (int)take_bits(reader, 1) << scan->shift);
        return true;
    }
    const struct scan_symbol symbol = take_symbol(reader, code);
    *prediction += symbol.value * (1 << scan->shift);
    block[0] = (int16_t)*prediction;
    return symbol.value_bits <= JPEG_MAX_DC_BITS && block[0] == *prediction;
}

SPECIALISED bool decode_first_ac(struct reader *reader, const struct scan *scan, int16_t *block,
                                 uint64_t *nonzero) {
    if (reader->empty_blocks > 0) {
        reader->empty_blocks--;
        return true;
    }
    const int last = scan->last, widest = JPEG_MAX_AC_BITS - scan->shift, unit = 1 << scan->shift;
    uint64_t found = 0;
    for (int k = scan->first; k <= last; k++) {
        const struct scan_symbol symbol = take_symbol(reader, &scan->components[0].code);
        if (ends_block(reader, symbol))
            break;
        k += symbol.zeros;
        if (k > last || symbol.value_bits > widest)
            return false;
        block[k] = (int16_t)(symbol.value * unit);
        found |= (uint64_t)(symbol.value != 0) << k;
    }
    *nonzero |= found;
    return true;
}

/* Most runs are short, and take no branch. */
SPECIALISED uint64_t without_lowest_bits(uint64_t mask, unsigned count) {
    for (; count > 3; count--)
        mask &= mask - 1;
    uint64_t masks[4] = {mask};
    for (int i = 1; i < 4; i++)
        masks[i] = masks[i - 1] & (masks[i - 1] - 1);
    return masks[count];
}

/* Appends up to 63 bits, where at least 16 are at hand. */
SPECIALISED uint64_t take_corrections(struct reader *reader, uint64_t corrections, unsigned count) {
    for (; count > 16; count -= 16) {
        corrections = corrections << 16 | take_bits(reader, 16);
        refill(reader);
    }
    return corrections << count | take_bits(reader, count);
}

/* Every coefficient that was nonzero gets one more bit. Those bits stand between the symbols for
 * new coefficients, whose runs count only the others, and are gathered first. */
SPECIALISED bool refine_ac(struct reader *reader, const struct scan *scan, int16_t *block,
                           uint64_t *nonzero) {
    const int last = scan->last, unit = 1 << scan->shift;
    const uint64_t band = (UINT64_MAX >> (63 - last)) & (UINT64_MAX << scan->first);
    const uint64_t old = *nonzero & band;
    const unsigned old_count = (unsigned)__builtin_popcountll(old);
    uint64_t zeros = ~old & band, found = 0, corrections = 0;
    unsigned corrected = 0;
    const bool is_empty = reader->empty_blocks > 0;
    reader->empty_blocks -= is_empty;
    for (int k = scan->first; !is_empty && k <= last; k++) {
        const struct scan_symbol symbol = take_symbol(reader, &scan->components[0].code);
        if (ends_block(reader, symbol))
            break;
        zeros = without_lowest_bits(zeros, symbol.zeros);
        if (zeros == 0 || symbol.value_bits > 1)
            return false;
        const int place = __builtin_ctzll(zeros);
        const unsigned passed = (unsigned)(place - k - symbol.zeros);
        corrections = take_corrections(reader, corrections, passed);
        corrected += passed;
        k = place;
        zeros &= zeros - 1;
        block[k] = (int16_t)(symbol.value * unit);
        found |= (uint64_t)symbol.value_bits << k;
    }
    *nonzero |= found;
    refill(reader);
    corrections = take_corrections(reader, corrections, old_count - corrected)
                  << 1 << (63 - old_count);
    for (uint64_t left = old; left; left &= left - 1, corrections <<= 1) {
        int16_t *coefficient = &block[__builtin_ctzll(left)];
        *coefficient =
            (int16_t)(*coefficient + ((*coefficient >> 15) | 1) * unit * (int)(corrections >> 63));
    }
    return true;
}

SPECIALISED bool decode_dc_mcu(struct reader *reader, const struct scan *scan, uint32_t x,
                               uint32_t y, int *predictions, int16_t *coefficients) {
    for (int c = 0; c < scan->count; c++) {
        const struct scan_component *component = &scan->components[c];
        const uint32_t across = component->sampling.across, down = component->sampling.down;
        for (uint32_t row = y * down; row < (y + 1) * down; row++)
            for (uint32_t column = x * across; column < (x + 1) * across; column++) {
                const size_t block =
                    component->first_block + row * component->blocks_across + column;
                if (!decode_dc(reader, scan, &component->code, &predictions[c],
                               coefficients + block * JPEG_BLOCK_SIZE))
                    return false;
            }
    }
    return true;
}

SPECIALISED bool decode_ac_mcu(struct reader *reader, const struct scan *scan, uint32_t x,
                               uint32_t y, struct coded_blocks blocks) {
    const size_t block =
        scan->components[0].first_block + y * scan->components[0].blocks_across + x;
    int16_t *coefficients = blocks.coefficients + block * JPEG_BLOCK_SIZE;
    return scan->refines ? refine_ac(reader, scan, coefficients, &blocks.nonzero[block])
                         : decode_first_ac(reader, scan, coefficients, &blocks.nonzero[block]);
}

/* Newer processors count and shift bits in one instruction. */
VECTORISED static bool decode_mcus(const struct scan *scan, struct bytes data, uint32_t first_mcu,
                                   uint32_t mcus, struct coded_blocks blocks) {
    struct reader reader = {.next = data.data};
    int predictions[JPEG_MAX_COMPONENTS] = {0};
    uint32_t x = first_mcu % scan->mcus_across, y = first_mcu / scan->mcus_across;
    for (uint32_t i = 0; i < mcus; i++) {
        const bool ok = scan->first == 0
                            ? decode_dc_mcu(&reader, scan, x, y, predictions, blocks.coefficients)
                            : decode_ac_mcu(&reader, scan, x, y, blocks);
        if (!ok || bits_left(&reader, data) < 0)
            return false;
        if (++x == scan->mcus_across) {
            x = 0;
            y++;
        }
    }
    return bits_left(&reader, data) < 8 && reader.empty_blocks == 0;
}

bool decode_interval(const struct scan *scan, struct bytes data, uint32_t first_mcu, uint32_t mcus,
                     struct coded_blocks blocks) {
    return decode_mcus(scan, data, first_mcu, mcus, blocks);
}
