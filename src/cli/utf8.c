#include "cli/utf8.h"

int utf8_decode(const char *text, uint32_t *character) {
    static const uint32_t LEAST_OF_LENGTH[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    const uint8_t *bytes = (const uint8_t *)text;
    *character = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
        return 0;
    const int length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    uint32_t value = bytes[0] & 0x7fU >> length;
    for (int i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        value = value << 6 | (bytes[i] & 0x3fU);
    }
    *character = value;
    const bool surrogate = value >= 0xd800 && value <= 0xdfff;
    return value >= LEAST_OF_LENGTH[length] && value <= 0x10ffff && !surrogate ? length : 0;
}

bool is_control_character(uint32_t character) {
    enum { DELETE = 0x7f, LAST_C1 = 0x9f, LINE_SEPARATOR = 0x2028, PARAGRAPH_SEPARATOR = 0x2029 };
    return character < ' ' || (character >= DELETE && character <= LAST_C1) ||
           character == LINE_SEPARATOR || character == PARAGRAPH_SEPARATOR;
}
