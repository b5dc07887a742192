#include "formats/pnm/text.h"

#include <inttypes.h>

#include "formats/bytes.h"

struct pnm_text pnm_text(struct bytes file) {
    take_prefix(&file, LITERAL_BYTES("\xef\xbb\xbf"));
    return (struct pnm_text){file.data, file.data, file.data + file.size, false};
}

bool is_pnm_space(uint8_t byte) {
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

static bool is_digit(uint8_t byte) {
    return byte >= '0' && byte <= '9';
}

static bool is_comma(uint8_t byte) {
    return byte == ',' || byte == ';';
}

void skip_pnm_comment(struct pnm_text *text) {
    if (text->next < text->end && *text->next == '#')
        while (text->next < text->end && *text->next != '\n' && *text->next != '\r')
            text->next++;
}

bool find_pnm_digit(struct pnm_text *text) {
    for (;; text->next++) {
        skip_pnm_comment(text);
        if (text->next == text->end)
            return false;
        if (is_comma(*text->next))
            text->saw_comma = true;
        else if (!is_pnm_space(*text->next))
            return is_digit(*text->next);
    }
}

static int64_t line_number(const struct pnm_text *text) {
    int64_t line = 1;
    for (const uint8_t *at = text->start; at < text->next; at++)
        line += *at == '\n' || (*at == '\r' && (at + 1 == text->end || at[1] != '\n'));
    return line;
}

static bool refuse_text(const struct pnm_text *text, const char *what, cuimg_error *error) {
    if (text->next == text->end)
        return fail(error, CUIMG_ERROR_CORRUPT, "truncated: the file ends before %s", what);
    const uint8_t byte = *text->next;
    if (byte > ' ' && byte <= '~')
        error_set(error, CUIMG_ERROR_CORRUPT, "%s must be a whole number, without '%c'", what,
                  byte);
    else
        error_set(error, CUIMG_ERROR_CORRUPT, "%s must be a whole number, without the byte 0x%02x",
                  what, byte);
    error_prefix(error, "line %" PRId64, line_number(text));
    return false;
}

bool take_pnm_number(struct pnm_text *text, const char *what, uint32_t most, uint32_t *number,
                     cuimg_error *error) {
    if (!find_pnm_digit(text))
        return refuse_text(text, what, error);
    const uint8_t *next = text->next;
    uint64_t value = 0;
    while (next < text->end && is_digit(*next) && value <= most)
        value = value * 10 + (uint64_t)(*next++ - '0');
    text->next = next;
    *number = (uint32_t)value;
    if (value > most)
        return fail(error, CUIMG_ERROR_CORRUPT, "line %" PRId64 ": %s is over %" PRIu32,
                    line_number(text), what, most);
    /* The last sample must not pass for whole either, when it is 0.5 or 2e3. */
    const bool goes_on = next < text->end && (*next == '.' || *next == 'e' || *next == 'E');
    return !goes_on || refuse_text(text, what, error);
}

bool take_pnm_bit(struct pnm_text *text, uint32_t *bit, cuimg_error *error) {
    if (!find_pnm_digit(text))
        return refuse_text(text, "a pixel", error);
    *bit = (uint32_t)(*text->next++ - '0');
    return *bit <= 1 || fail(error, CUIMG_ERROR_CORRUPT,
                             "line %" PRId64 ": a pixel of a bitmap is 0 or 1, not %" PRIu32,
                             line_number(text), *bit);
}
