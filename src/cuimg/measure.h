/* Comparing and measuring images. Part of cuimg.h. */
#ifndef CUIMG_MEASURE_H
#define CUIMG_MEASURE_H

#include "context.h"
#include "images.h"

CUIMG_BEGIN

/* Values are in the images' own counts, and alpha is one more channel. A NaN or an infinity equals
 * only its like, and is infinitely far from anything else. */
typedef struct cuimg_difference {
    double max_diff, mean_diff; /* of the absolute differences of all samples */
    int64_t differing_pixels;
    int64_t worst_x, worst_y; /* the first pixel, row by row, that differs by max_diff */
    double psnr;              /* in dB; infinite for equal images */
    /* As scikit-image's defaults give it. NaN under 7 pixels a side, and for unequal images if the
     * range is 0 or max_diff is infinite. */
    double ssim;
    double range;          /* the peak that those two were taken with */
    int64_t pixels_beyond; /* with a sample beyond the options' tolerance */
    int64_t non_finite;    /* samples that differ, and are NaN or infinite on either side */
    int64_t non_finite_x, non_finite_y; /* the first pixel with one */
} cuimg_difference;

typedef struct cuimg_compare_options {
    /* As for numpy.allclose, a sample is within tolerance if |a - b| <= atol + rtol |b|. */
    double atol, rtol;
    /* The peak of PSNR and SSIM. By default it is white, or for floats the distance from b's least
     * finite sample to its greatest. */
    double range;
    int64_t ignore_border; /* pixels left out at each edge; places still count from the corner */
} cuimg_compare_options;

/* `b` is the reference. CUIMG_F32 may be held against CUIMG_F64; any other difference in shape is
 * CUIMG_ERROR_UNSUPPORTED, and so is a border that leaves nothing. Unless it is NULL, `heat_map`
 * becomes a new RGB image: black where the pixels are equal or left out, and from blue through red
 * to white at max_diff. Always runs on the CPU. */
CUIMG_CHECKED bool cuimg_compare_with(cuimg_context *context, const cuimg_image *a,
                                      const cuimg_image *b, const cuimg_compare_options *options,
                                      cuimg_difference *difference, cuimg_image *heat_map,
                                      cuimg_error *error);
/* The same with the default options. */
CUIMG_CHECKED bool cuimg_compare(cuimg_context *context, const cuimg_image *a, const cuimg_image *b,
                                 cuimg_difference *difference, cuimg_image *heat_map,
                                 cuimg_error *error);

typedef struct cuimg_statistics {
    int channels;
    int64_t pixels;
    double min[CUIMG_MAX_CHANNELS], max[CUIMG_MAX_CHANNELS], mean[CUIMG_MAX_CHANNELS];
    double deviation[CUIMG_MAX_CHANNELS]; /* the standard deviation of the population */
    uint64_t exact_sums[64];              /* private */
} cuimg_statistics;

CUIMG_CHECKED bool cuimg_measure(cuimg_context *context, const cuimg_image *image,
                                 cuimg_statistics *statistics, cuimg_error *error);

/* Makes `total`, which starts as zeros, cover the pixels of `more` too. That is of use for images
 * with the same channels and the same white. */
CUIMG_API void cuimg_statistics_merge(cuimg_statistics *total, const cuimg_statistics *more);

typedef enum cuimg_lines { CUIMG_ROWS, CUIMG_COLUMNS } cuimg_lines;

/* Writes the sum of channel c of row or column i to sums[i * channels + c]. Sums of integer samples
 * are exact. */
CUIMG_CHECKED bool cuimg_sum_lines(cuimg_context *context, const cuimg_image *image,
                                   cuimg_lines lines, double *sums, cuimg_error *error);

CUIMG_END

#endif
