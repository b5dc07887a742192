#include "formats/jpeg/device_decoder_entropy.h"

#include <endian.h>
#include <string.h>

#include "core/memory.h"
#include "core/vectorise.h"

struct reader {
    const uint8_t *data;
    size_t position;
    uint64_t window; /* at least a code's bits from there on, the first one highest */
};

/* The fewest that load_bits() gives. */
enum { LOADED_BITS = 57 };

SPECIALISED uint64_t load_bits(const struct reader *reader) {
    uint64_t word;
    memcpy(&word, reader->data + reader->position / 8, sizeof word);
    return be64toh(word) << reader->position % 8;
}

SPECIALISED void jump(struct reader *reader, size_t bits) {
    reader->position += bits;
    reader->window = load_bits(reader);
}

/* Loads from the old position, which need not wait for `bits`. That leaves enough for a code. */
SPECIALISED void skip(struct reader *reader, size_t bits) {
    if (__builtin_expect(bits > LOADED_BITS - JPEG_MAX_CODE_BITS, 0)) {
        jump(reader, bits);
        return;
    }
    reader->window = load_bits(reader) << bits;
    reader->position += bits;
}

SPECIALISED struct reader start_reading(const struct interval *interval) {
    struct reader reader = {.data = interval->data};
    jump(&reader, interval->first_bit);
    return reader;
}

/* Only the padding of the last byte may be left. */
SPECIALISED bool is_at_end(const struct reader *reader, const struct interval *interval) {
    return interval->end_bit - reader->position < 8;
}

static struct jpeg_scan_symbol find_symbol(const struct scan_code *code, uint32_t window) {
    const struct jpeg_scan_symbol symbol = jpeg_find_scan_symbol(&code->full, window);
    return symbol.has_value && symbol.extra_bits > code->widest ? (struct jpeg_scan_symbol){0}
                                                                : symbol;
}

bool build_scan_code(struct scan_code *code, const struct jpeg_huffman_table *table, bool is_dc,
                     int widest) {
    if (!jpeg_assign_codes(&code->full.ranges, table, is_dc))
        return false;
    memcpy(code->full.symbols, table->symbols, sizeof table->symbols);
    code->widest = widest;
    for (uint32_t i = 0; i < COUNT_OF(code->quick);) {
        const struct jpeg_scan_symbol symbol = find_symbol(code, i << (32 - SCAN_QUICK_BITS));
        const int length = symbol.bits - symbol.extra_bits;
        if (length == 0 || length > SCAN_QUICK_BITS)
            code->quick[i++] = (struct jpeg_scan_symbol){0};
        else
            for (int copies = 1 << (SCAN_QUICK_BITS - length); copies > 0; copies--)
                code->quick[i++] = symbol;
    }
    return true;
}

/* Points into the table or to `spare`, since loading each field is quicker than unpacking it. */
SPECIALISED const struct jpeg_scan_symbol *peek_symbol(const struct reader *reader,
                                                       const struct scan_code *code,
                                                       struct jpeg_scan_symbol *spare) {
    const struct jpeg_scan_symbol *symbol = &code->quick[reader->window >> (64 - SCAN_QUICK_BITS)];
    if (__builtin_expect(symbol->bits != 0, 1))
        return symbol;
    *spare = find_symbol(code, (uint32_t)(reader->window >> 32));
    return spare;
}

/* The symbol's extra bits are the lowest of these. */
SPECIALISED uint32_t take_symbol(struct reader *reader, const struct jpeg_scan_symbol *symbol) {
    const uint32_t bits = (uint32_t)(load_bits(reader) >> 32 << symbol->bits >> 32);
    skip(reader, symbol->bits);
    return bits;
}

SPECIALISED bool decode_dc(struct reader *reader, const struct scan_code *code, int shift,
                           int *prediction, int16_t *value) {
    struct jpeg_scan_symbol spare;
    const struct jpeg_scan_symbol *symbol = peek_symbol(reader, code, &spare);
    *prediction += jpeg_value(take_symbol(reader, symbol), symbol->extra_bits) * (1 << shift);
    *value = (int16_t)*prediction;
    return symbol->bits != 0 && *value == *prediction;
}

SPECIALISED bool decode_dc_mcus(const struct dc_scan *scan, const struct interval *interval,
                                bool refines) {
    struct reader reader = start_reading(interval);
    int predictions[JPEG_MAX_COMPONENTS] = {0};
    uint32_t x = interval->first_mcu % scan->mcus_across;
    uint32_t y = interval->first_mcu / scan->mcus_across;
    for (uint32_t mcu = interval->first_mcu; mcu < interval->end_mcu; mcu++) {
        for (int i = 0; i < scan->mcu_blocks; i++) {
            const int c = scan->blocks[i].component;
            int16_t *value = scan->blocks[i].value + x * scan->blocks[i].step_across +
                             y * scan->blocks[i].step_down;
            if (refines)
                *value = (int16_t)(*value | (int)(reader.window << i >> 63) << scan->shift);
            else if (!decode_dc(&reader, &scan->codes[c], scan->shift, &predictions[c], value))
                return false;
        }
        if (refines)
            jump(&reader, (size_t)scan->mcu_blocks);
        if (reader.position > interval->end_bit)
            return false;
        if (++x == scan->mcus_across) {
            x = 0;
            y++;
        }
    }
    return is_at_end(&reader, interval);
}

enum { DAMAGED = -1 };

/* Takes the symbol that ends a block. Returns how many empty blocks follow, or DAMAGED. */
SPECIALISED int end_block(struct reader *reader, const struct jpeg_scan_symbol *symbol) {
    const uint32_t mask = (1U << symbol->extra_bits) - 1;
    return symbol->bits ? (int)(mask + (take_symbol(reader, symbol) & mask)) : DAMAGED;
}

/* Returns as end_block() does. */
SPECIALISED int pass_first_scan(struct reader *reader, const struct ac_scan *scan,
                                uint64_t *nonzero) {
    const int last = scan->last;
    uint64_t found = *nonzero;
    int k = scan->first - 1;
    while (k < last) {
        struct jpeg_scan_symbol spare;
        const struct jpeg_scan_symbol *symbol = peek_symbol(reader, &scan->code, &spare);
        if (symbol->advance == 0) {
            *nonzero = found;
            return end_block(reader, symbol);
        }
        k += symbol->advance;
        found |= (uint64_t)symbol->has_value << k % JPEG_BLOCK_SIZE;
        skip(reader, symbol->bits % 32); /* which spares skip() its test */
    }
    *nonzero = found;
    return k == last ? 0 : DAMAGED;
}

/* Lists the places of a mask's set bits, a byte at a time, and returns their number. */
SPECIALISED size_t list_bits(uint8_t places[JPEG_BLOCK_SIZE], uint64_t mask,
                             const struct ac_scan *scan) {
    size_t count = 0;
    UNROLLED
    for (int i = 0; i < JPEG_BLOCK_SIZE; i += 8) {
        const uint8_t byte = (uint8_t)(mask >> i);
        const uint64_t more = htole64(scan->places_of_bits[byte] + i * (UINT64_MAX / UINT8_MAX));
        memcpy(places + count, &more, sizeof more);
        count += (size_t)__builtin_popcount(byte);
    }
    return count;
}

/* Runs count only the zeros. Each other coefficient that a symbol passes has a bit after it. */
SPECIALISED int pass_refinement(struct reader *reader, const struct ac_scan *scan, uint64_t band,
                                uint64_t *nonzero) {
    uint8_t places[JPEG_BLOCK_SIZE];
    const size_t zeros = list_bits(places, ~*nonzero & band, scan), last = (size_t)scan->last;
    uint64_t found = *nonzero;
    size_t passed_zeros = 0, k = (size_t)scan->first - 1;
    int empty_blocks = 0;
    while (k < last) {
        struct jpeg_scan_symbol spare;
        const struct jpeg_scan_symbol *symbol = peek_symbol(reader, &scan->code, &spare);
        if (symbol->advance == 0) {
            empty_blocks = end_block(reader, symbol);
            jump(reader, last - k - (zeros - passed_zeros));
            break;
        }
        passed_zeros += symbol->advance;
        if (passed_zeros > zeros)
            return DAMAGED;
        const size_t place = places[passed_zeros - 1];
        skip(reader, place + (symbol->bits - symbol->advance - k));
        found |= (uint64_t)symbol->has_value << place;
        k = place;
    }
    *nonzero = found;
    return empty_blocks;
}

SPECIALISED bool index_blocks(const struct ac_scan *scan, const struct interval *interval,
                              bool refines) {
    const uint64_t band = (UINT64_MAX >> (63 - scan->last)) & (UINT64_MAX << scan->first);
    struct reader reader = start_reading(interval);
    uint64_t *nonzero = scan->nonzero + interval->first_mcu;
    uint32_t *start = scan->starts + interval->first_mcu, *end = scan->starts + interval->end_mcu;
    while (start < end) {
        *start++ = (uint32_t)reader.position;
        int empty_blocks = refines ? pass_refinement(&reader, scan, band, nonzero++)
                                   : pass_first_scan(&reader, scan, nonzero++);
        if (empty_blocks == DAMAGED || empty_blocks > end - start)
            return false;
        const bool moves = refines && empty_blocks > 0;
        for (; empty_blocks > 0; empty_blocks--, nonzero++) {
            *start++ = (uint32_t)reader.position | JPEG_EMPTY_BLOCK;
            reader.position += refines ? (size_t)__builtin_popcountll(*nonzero & band) : 0;
        }
        if (reader.position > interval->end_bit)
            return false;
        if (moves)
            jump(&reader, 0);
    }
    return is_at_end(&reader, interval);
}

/* Newer processors count and shift bits in one instruction. */
VECTORISED static bool decode_dc_cloned(const struct dc_scan *scan,
                                        const struct interval *interval) {
    return scan->refines ? decode_dc_mcus(scan, interval, true)
                         : decode_dc_mcus(scan, interval, false);
}

VECTORISED static bool index_ac_cloned(const struct ac_scan *scan,
                                       const struct interval *interval) {
    return scan->refines ? index_blocks(scan, interval, true) : index_blocks(scan, interval, false);
}

bool decode_dc_interval(const struct dc_scan *scan, const struct interval *interval) {
    return decode_dc_cloned(scan, interval);
}

bool index_ac_interval(const struct ac_scan *scan, const struct interval *interval) {
    return index_ac_cloned(scan, interval);
}

void prepare_refinement(struct ac_scan *scan) {
    scan->places_of_bits[0] = 0;
    for (unsigned byte = 1; byte < COUNT_OF(scan->places_of_bits); byte++)
        scan->places_of_bits[byte] =
            scan->places_of_bits[byte & (byte - 1)] << 8 | (unsigned)__builtin_ctz(byte);
}
