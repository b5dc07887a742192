#include "steps/syntax.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "core/number.h"

static bool take_sign(const char **text, char sign) {
    const bool found = tolower((unsigned char)**text) == sign;
    *text += found;
    return found;
}

bool take_pixels(const char **text, int64_t least, int64_t *pixels) {
    if (!isdigit((unsigned char)**text))
        return false;
    char *end;
    *pixels = strtoll(*text, &end, 10);
    *text = end;
    return *pixels >= least && *pixels <= MAX_SIDE;
}

bool parse_area(const char *text, struct rectangle *area, bool *placed) {
    *area = (struct rectangle){0};
    if (!take_pixels(&text, 1, &area->width) || !take_sign(&text, 'x') ||
        !take_pixels(&text, 1, &area->height))
        return false;
    *placed = *text != '\0';
    return !*placed || (take_sign(&text, '+') && take_pixels(&text, 0, &area->x) &&
                        take_sign(&text, '+') && take_pixels(&text, 0, &area->y) && !*text);
}

bool parse_size(const char *text, struct rectangle *size) {
    bool placed;
    return parse_area(text, size, &placed) && !placed;
}

bool parse_sides(const char *text, struct rectangle *size) {
    const char *rest = text;
    if (take_pixels(&rest, 1, &size->width) && !*rest) {
        size->height = size->width;
        return true;
    }
    return parse_size(text, size);
}

bool parse_range(const char *text, struct bounds *range) {
    const char *dots = strstr(text, "..");
    const char *low_end = dots ? parse_number(text, &range->low) : NULL;
    /* A whole number takes the first dot as its own. */
    if (!low_end || (low_end != dots && low_end != dots + 1))
        return false;
    const char *end = parse_number(dots + 2, &range->high);
    return end && !*end;
}

bool parse_colour(const char *text, uint8_t rgb[3], cuimg_error *error) {
    enum { DIGITS = 6, HEXADECIMAL = 16 };
    const char *digits = text + (*text == '#');
    if (strspn(digits, "0123456789abcdefABCDEF") != DIGITS || digits[DIGITS])
        return fail(error, CUIMG_ERROR_USAGE,
                    "a colour must be six hexadecimal digits, such as ff8000, not '%.200s'", text);
    unsigned long value = strtoul(digits, NULL, HEXADECIMAL);
    for (int c = 2; c >= 0; c--, value >>= 8)
        rgb[c] = (uint8_t)value;
    return true;
}
