/* From the values that a TIFF stores to an image's: black at zero, the full range, RGB for indices
 * and YCbCr, and colour that is not multiplied by alpha. Inks stay, as cmyk.h takes them. */
#pragma once

#include "formats/format.h"
#include "formats/tiff/storage.h"

struct tiff_colours {
    struct layout stored, layout; /* of gathered samples, and of the image */
    int inverted;                 /* how many channels, from the first */
    int first_stretched;          /* the channels from this on go to the full range */
    bool premultiplied;
    const uint16_t *map[3]; /* red, green and blue of each index, if those are looked up */
    int map_shift;
    TIFFYCbCrToRGB *ycbcr;
};

/* Refers to the memory of `tiff`. Fills in `palette` where the image holds indices to be kept.
 * Free colours->ycbcr after a failure too. */
bool plan_colours(struct tiff_colours *colours, struct palette *palette,
                  const struct tiff_storage *storage, TIFF *tiff,
                  const struct read_options *options, cuimg_error *error);

/* In place, in a row of the image that starts with the gathered samples. */
void convert_colours(const struct tiff_colours *colours, uint8_t *row, int64_t width);
