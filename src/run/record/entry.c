#include "run/record/entry.h"

#include <stddef.h>
#include <string.h>

enum { NUMBER_DIGITS = 16 };

static const char DIGITS[] = "0123456789abcdef";

static const char *const KIND_NAMES[ENTRY_KIND_COUNT] = {"made", "changed", "kept", "released",
                                                         "dated"};

static const size_t NUMBER_OFFSETS[] = {offsetof(struct record_entry, recipe),
                                        offsetof(struct record_entry, origin.absolute),
                                        offsetof(struct record_entry, origin.relative),
                                        offsetof(struct record_entry, input.digest),
                                        offsetof(struct record_entry, input.stamp),
                                        offsetof(struct record_entry, output.digest),
                                        offsetof(struct record_entry, output.stamp),
                                        offsetof(struct record_entry, size),
                                        offsetof(struct record_entry, parts)};

static char *put_number(char *to, uint64_t number) {
    const int digits = NUMBER_DIGITS - __builtin_clzll(number | 1) / 4;
    for (int i = digits - 1; i >= 0; i--, number >>= 4)
        to[i] = DIGITS[number & 15];
    return to + digits;
}

static char *put_text(char *to, const char *text, size_t longest) {
    for (; *text && longest > 0; text++, longest--) {
        const uint8_t byte = (uint8_t)*text;
        if (byte > ' ' && byte != '%' && byte != 0x7f) {
            *to++ = *text;
        } else {
            *to++ = '%';
            *to++ = DIGITS[byte >> 4];
            *to++ = DIGITS[byte & 15];
        }
    }
    return to;
}

struct bytes entry_format(const struct record_entry *entry, char line[MAX_ENTRY_BYTES]) {
    char *end = stpcpy(line, KIND_NAMES[entry->kind]);
    for (size_t i = 0; i < COUNT_OF(NUMBER_OFFSETS); i++)
        end = put_number(stpcpy(end, " "),
                         *(const uint64_t *)((const char *)entry + NUMBER_OFFSETS[i]));
    end = put_text(stpcpy(end, " "), entry->part, NAME_MAX);
    end = put_text(stpcpy(end, " "), entry->name, PATH_MAX - 1);
    const uint64_t check = digest_bytes(0, line, (size_t)(end - line));
    end = stpcpy(put_number(stpcpy(end, " "), check), "\n");
    return (struct bytes){(const uint8_t *)line, (size_t)(end - line)};
}

static int digit_value(char digit) {
    if (digit >= '0' && digit <= '9')
        return digit - '0';
    return digit >= 'a' && digit <= 'f' ? digit - 'a' + 10 : -1;
}

static bool take_number(const char *field, uint64_t *number) {
    if (!field || !*field || strlen(field) > NUMBER_DIGITS)
        return false;
    int invalid = 0;
    for (*number = 0; *field; field++) {
        const int value = digit_value(*field);
        invalid |= value;
        *number = *number << 4 | (uint64_t)(value & 15);
    }
    return invalid >= 0;
}

static bool parse_text(char *field, size_t longest, const char **text) {
    if (!field)
        return false;
    char *to = field;
    for (const char *from = field; *from; from++, to++) {
        *to = *from;
        if (*from != '%')
            continue;
        const int high = digit_value(from[1]), low = high < 0 ? -1 : digit_value(from[2]);
        if (low < 0 || high + low == 0)
            return false;
        *to = (char)(high << 4 | low);
        from += 2;
    }
    *to = '\0';
    *text = field;
    return (size_t)(to - field) <= longest;
}

static bool parse_kind(const char *field, enum entry_kind *kind) {
    for (*kind = 0; *kind < ENTRY_KIND_COUNT; ++*kind)
        if (strcmp(field, KIND_NAMES[*kind]) == 0)
            return true;
    return false;
}

bool entry_parse(struct record_entry *entry, char *line, size_t length) {
    line[length] = '\0';
    char *last_space = strrchr(line, ' ');
    uint64_t check;
    if (strlen(line) != length || !last_space || !take_number(last_space + 1, &check) ||
        check != digest_bytes(0, line, (size_t)(last_space - line)))
        return false;
    *last_space = '\0';
    bool ok = parse_kind(strsep(&line, " "), &entry->kind);
    for (size_t i = 0; ok && i < COUNT_OF(NUMBER_OFFSETS); i++)
        ok = take_number(strsep(&line, " "), (uint64_t *)((char *)entry + NUMBER_OFFSETS[i]));
    return ok && parse_text(strsep(&line, " "), NAME_MAX, &entry->part) &&
           parse_text(strsep(&line, " "), PATH_MAX - 1, &entry->name) && !line;
}
