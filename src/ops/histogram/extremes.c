#include "kernels/ops/histogram/extremes.h"

#include <sys/param.h>

#include "core/vectorise.h"
#include "ops/histogram/survey.h"

/* A macro, since the vectors are only as narrow as the type of the running maxima. A hidden
 * pixel's samples become zero, which raises neither. */
#define DEFINE_SCAN(name, Key, key_mask, can_hide)                                                 \
    SPECIALISED void name(int channels, const void *row, int64_t pixels, struct extremes *found) { \
        const Key *samples = row;                                                                  \
        Key largest = 0, smallest_inverted = 0;                                                    \
        for (int64_t x = 0; x < pixels; x++) {                                                     \
            const Key *pixel = samples + x * channels;                                             \
            const Key shown =                                                                      \
                (can_hide) && has_alpha(channels) && pixel[channels - 1] == 0 ? 0 : (key_mask);    \
            Key high = 0, low_inverted = 0;                                                        \
            for (int c = 0; c < colour_channels(channels); c++) {                                  \
                high = MAX(high, (Key)(pixel[c] & shown));                                         \
                low_inverted = MAX(low_inverted, (Key)(~pixel[c] & shown));                        \
            }                                                                                      \
            largest = MAX(largest, high);                                                          \
            smallest_inverted = MAX(smallest_inverted, low_inverted);                              \
        }                                                                                          \
        found->largest = MAX(found->largest, largest);                                             \
        found->smallest_inverted =                                                                 \
            MAX(found->smallest_inverted, smallest_inverted | ~(uint32_t)(key_mask));              \
    }

typedef uint32_t __attribute__((may_alias)) float_bits;

DEFINE_SCAN(scan_bytes, uint8_t, UINT8_MAX, true)
DEFINE_SCAN(scan_words, uint16_t, UINT16_MAX, true)
DEFINE_SCAN(scan_magnitudes, float_bits, INT32_MAX, false)

SPECIALISED void scan_row(int channels, enum sample_type type, const void *row, int64_t pixels,
                          struct extremes *found) {
    if (type == SAMPLE_U8)
        scan_bytes(channels, row, pixels, found);
    else if (type == SAMPLE_U16)
        scan_words(channels, row, pixels, found);
    else
        scan_magnitudes(channels, row, pixels, found);
}

VECTORISED static void scan_band(const struct op *op, const struct task *task) {
    const struct layout layout = op->in.layout;
    const struct view in = surveyed_rows(op, task);
    for (int64_t y = in.rows.first; y < in.rows.end; y++) {
        const uint8_t *row = view_row(&in, y);
        if (!has_alpha(layout.channels))
            scan_row(1, layout.type, row, in.width * layout.channels, task->state);
        else if (layout.channels == 2)
            scan_row(2, layout.type, row, in.width, task->state);
        else
            scan_row(4, layout.type, row, in.width, task->state);
    }
}

static void merge(const struct op *op, void *state, const void *other_state) {
    struct extremes *found = state;
    const struct extremes *other = other_state;
    found->largest = MAX(found->largest, other->largest);
    found->smallest_inverted = MAX(found->smallest_inverted, other->smallest_inverted);
}

static void conclude(const struct op *op, void *state) {
    conclude_extremes(state, op->in.layout);
}

const struct survey extremes_survey = {.add_band = scan_band,
                                       .merge = merge,
                                       .conclude = conclude,
                                       .gpu = ON_GPU(launch_extremes_survey)};
