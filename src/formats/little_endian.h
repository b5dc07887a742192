/* Integers with their lowest byte first. */
#pragma once

#include "formats/bytes.h"

static inline uint32_t load_little_endian(const uint8_t *from, int size) {
    return (uint32_t)load_integer(from, size, false);
}

/* Returns the end of what it wrote. */
static inline uint8_t *put_little_endian(uint8_t *to, uint64_t value, int size) {
    store_integer(to, value, size, false);
    return to + size;
}
