#include "formats/tiff/predictor.h"

#include <string.h>

#include "core/vectorise.h"

/* The sums stay in registers, and so do not wait for their own stores. */
SPECIALISED void add_up(uint8_t *line, int64_t bytes, int size, int channels) {
    uint64_t sums[MAX_CHANNELS] = {0};
    for (const uint8_t *end = line + bytes; line < end;) {
#pragma GCC unroll 4
        for (int c = 0; c < channels; c++, line += size) {
            uint64_t difference = 0;
            memcpy(&difference, line, (size_t)size);
            sums[c] += difference;
            memcpy(line, &sums[c], (size_t)size);
        }
    }
}

SPECIALISED void add_up_channels(uint8_t *line, int64_t bytes, int size, int channels) {
    if (channels == 1)
        add_up(line, bytes, size, 1);
    else if (channels == 2)
        add_up(line, bytes, size, 2);
    else if (channels == 3)
        add_up(line, bytes, size, 3);
    else
        add_up(line, bytes, size, 4);
}

static void add_up_samples(uint8_t *line, int64_t bytes, int size, int channels) {
    if (size == 1)
        add_up_channels(line, bytes, 1, channels);
    else if (size == 2)
        add_up_channels(line, bytes, 2, channels);
    else if (size == 4)
        add_up_channels(line, bytes, 4, channels);
    else
        add_up_channels(line, bytes, 8, channels);
}

/* The line holds all of its samples' highest bytes, then their second, and so on. */
static void gather_float_bytes(uint8_t *restrict line, uint8_t *restrict spare, int64_t bytes,
                               int size) {
    const int64_t count = bytes / size;
    memcpy(spare, line, (size_t)bytes);
    for (int place = size - 1; place >= 0; place--, spare += count)
        for (int64_t i = 0; i < count; i++)
            line[i * size + place] = spare[i];
}

static void swap_byte_order(uint8_t *line, int64_t bytes, int size) {
    if (size == 2)
        TIFFSwabArrayOfShort((uint16_t *)line, bytes / size);
    else if (size == 4)
        TIFFSwabArrayOfLong((uint32_t *)line, bytes / size);
    else if (size == 8)
        TIFFSwabArrayOfLong8((uint64_t *)line, bytes / size);
}

void restore_line(const struct tiff_storage *storage, uint8_t *line, uint8_t *spare) {
    const int size = storage->bits / 8, channels = storage->samples / storage->planes;
    const int64_t bytes = storage->line_bytes;
    if (storage->predictor == PREDICTOR_FLOATINGPOINT) {
        add_up_samples(line, bytes, 1, channels);
        gather_float_bytes(line, spare, bytes, size);
        return;
    }
    if (storage->big_endian)
        swap_byte_order(line, bytes, size);
    if (storage->predictor == PREDICTOR_HORIZONTAL)
        add_up_samples(line, bytes, size, channels);
}

VECTORISED static void subtract_left(uint8_t *restrict to, const uint8_t *restrict from,
                                     int64_t count, struct layout layout) {
    const int channels = layout.channels;
    if (layout.type == SAMPLE_U8) {
        for (int64_t i = channels; i < count; i++)
            to[i] = (uint8_t)(from[i] - from[i - channels]);
        return;
    }
    const uint16_t *samples = (const uint16_t *)from;
    for (int64_t i = channels; i < count; i++)
        ((uint16_t *)to)[i] = (uint16_t)(samples[i] - samples[i - channels]);
}

void difference_row(uint8_t *restrict to, const uint8_t *restrict from, struct shape shape) {
    memcpy(to, from, (size_t)pixel_bytes(shape.layout));
    subtract_left(to, from, shape.width * shape.layout.channels, shape.layout);
}
