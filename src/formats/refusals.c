#include "formats/refusals.h"

#include <inttypes.h>

bool check_samples_fit(const char *format, struct layout layout, enum sample_type deepest,
                       cuimg_error *error) {
    if (layout.type <= deepest)
        return true;
    /* depth alone would clip whatever lies outside 0 to 1. */
    if (layout.type == SAMPLE_F32)
        return fail(
            error, CUIMG_ERROR_UNSUPPORTED,
            "%s cannot hold float samples; write .tif or .npy, or add the steps normalize,depth=%d",
            format, 8 * sample_bytes(deepest));
    return fail(error, CUIMG_ERROR_UNSUPPORTED,
                "%s cannot hold 16-bit samples; add the step depth=8, or write .png", format);
}

bool check_opaque(const char *format, struct layout layout, cuimg_error *error) {
    return !has_alpha(layout.channels) ||
           fail(error, CUIMG_ERROR_UNSUPPORTED,
                "%s cannot hold alpha; add the step flatten, or write .png", format);
}

bool check_sides_fit(const char *format, struct shape shape, int64_t longest, cuimg_error *error) {
    return max64(shape.width, shape.height) <= longest ||
           fail(error, CUIMG_ERROR_UNSUPPORTED,
                "%s cannot hold %" PRId64 "x%" PRId64 ", as its sides end at %" PRId64
                "; add the step resize or crop, or write .png",
                format, shape.width, shape.height, longest);
}

bool check_may_lose(const char *format, bool labels, cuimg_error *error) {
    return !labels || fail(error, CUIMG_ERROR_UNSUPPORTED,
                           "%s is lossy, and would change the labels; write .png", format);
}

bool check_not_truncated(struct shape shape, int64_t needed, size_t present, cuimg_error *error) {
    return (uint64_t)needed <= present ||
           fail(error, CUIMG_ERROR_CORRUPT,
                "truncated: the header promises %" PRId64 "x%" PRId64
                " pixels, which take at least %" PRId64 " bytes, but only %zu follow",
                shape.width, shape.height, needed, present);
}
