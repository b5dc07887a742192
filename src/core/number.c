#include "core/number.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *parse_number(const char *text, double *number) {
    /* strtod would take the 0x of a size such as 0x10 for the start of a hexadecimal number. */
    const size_t sign = *text == '-' || *text == '+';
    if (text[sign] == '0' && (text[sign + 1] == 'x' || text[sign + 1] == 'X')) {
        *number = 0;
        return text + sign + 1;
    }
    if (!text[sign] || !strchr("0123456789.", text[sign]))
        return NULL;
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    char *end;
    *number = strtod_l(text, &end, plain);
    freelocale(plain);
    return end != text && isfinite(*number) ? end : NULL;
}
