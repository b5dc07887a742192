#include "formats/tiff/lzw.h"

#include <string.h>

#include "core/vectorise.h"
#include "kernels/common/arithmetic.h"

enum { CLEAR = 256, END_OF_INFORMATION = 257, FIRST_STRING = 258, LONGEST_CODE = 12 };

/* A string enters the table as soon as its prefix is written, a code before its last byte is. */
struct lzw {
    const uint8_t *input;
    int64_t bit, bits;
    uint8_t *out, *end;
    unsigned next; /* the code of the next string */
};

SPECIALISED unsigned peek_code(const struct lzw *lzw, int width) {
    uint32_t word;
    memcpy(&word, lzw->input + (lzw->bit >> 3), sizeof word);
    return __builtin_bswap32(word) << (lzw->bit & 7) >> (32 - width);
}

/* Each piece is loaded before it is stored, and may run on into bytes that are not needed. */
SPECIALISED void copy_string(uint8_t *to, const uint8_t *from, int64_t length) {
    int64_t done = 0;
    do {
        uint8_t piece[LZW_MARGIN];
        memcpy(piece, from + done, sizeof piece);
        memcpy(to + done, piece, sizeof piece);
        done += sizeof piece;
    } while (__builtin_expect(done < length, false));
}

/* Decodes up to `count` codes of one width, and stops before any that is not a string that fits.
 * Literals are strings like the rest, since a branch for them could not be predicted. */
VECTORISED static void decode_lzw_strings(struct lzw *state, struct lzw_table *table, int width,
                                          unsigned count) {
    struct lzw lzw = *state;
    for (const unsigned last = lzw.next + count; lzw.next < last; lzw.next++, lzw.bit += width) {
        const unsigned code = peek_code(&lzw, width);
        if (__builtin_expect(code >= lzw.next || code - CLEAR < FIRST_STRING - CLEAR, false))
            break;
        const uint8_t *string = table->starts[code];
        const int64_t length = table->lengths[code];
        if (__builtin_expect(length > lzw.end - lzw.out, false))
            break;
        copy_string(lzw.out, string, length);
        if (__builtin_expect(code == lzw.next - 1, false))
            lzw.out[length - 1] = *string;
        table->starts[lzw.next] = lzw.out;
        table->lengths[lzw.next] = (uint16_t)(length + 1);
        lzw.out += length;
    }
    *state = lzw;
}

/* For a code whose string is longer than the room that is left. */
static enum lzw_end finish_output(const struct lzw *lzw, const struct lzw_table *table,
                                  unsigned code) {
    /* Some writers leave the last code out, or give it the wrong width. */
    if (lzw->out == lzw->end)
        return lzw->bits - lzw->bit < 2 * LONGEST_CODE ? LZW_WHOLE : LZW_LONG;
    if (code >= lzw->next)
        return LZW_BAD_CODE;
    memcpy(lzw->out, table->starts[code], (size_t)(lzw->end - lzw->out));
    return LZW_LONG;
}

enum lzw_end lzw_decode(struct lzw_table *table, struct bytes input, uint8_t *output, size_t size) {
    for (int byte = 0; byte < CLEAR; byte++) {
        table->literals[byte] = (uint8_t)byte;
        table->starts[byte] = &table->literals[byte];
        table->lengths[byte] = 1;
    }
    struct lzw lzw = {input.data, 0, 8 * (int64_t)input.size, output, output + size, FIRST_STRING};
    for (;;) {
        const int width = (int)min64(32 - __builtin_clz(lzw.next), LONGEST_CODE);
        const unsigned wider = width < LONGEST_CODE ? 1U << width : LZW_STRINGS;
        const unsigned count = (unsigned)min64(wider - lzw.next, (lzw.bits - lzw.bit) / width);
        const unsigned last = lzw.next + count;
        if (count == 0)
            return lzw.out == lzw.end ? LZW_WHOLE : lzw.next == wider ? LZW_BAD_CODE : LZW_SHORT;
        decode_lzw_strings(&lzw, table, width, count);
        if (lzw.next == last)
            continue;
        const unsigned code = peek_code(&lzw, width);
        if (code == END_OF_INFORMATION)
            return lzw.out == lzw.end ? LZW_WHOLE : LZW_SHORT;
        if (code != CLEAR)
            return finish_output(&lzw, table, code);
        lzw.bit += width;
        lzw.next = FIRST_STRING;
    }
}
