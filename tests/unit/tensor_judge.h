/* What a tensor's elements should be, worked out from the definitions of the number formats. */
#pragma once

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cuimg.h"
#include "tests/unit/unit.h"

static inline size_t element_size(cuimg_element element) {
    return element == CUIMG_ELEMENT_U8 ? 1 : element == CUIMG_ELEMENT_F32 ? 4 : 2;
}

/* The nearest number, ties to even, that has this many digits and no smaller exponent. */
static inline double rounded(double value, int digits, int least_exponent, double largest) {
    int exponent;
    frexp(value, &exponent);
    const double step = ldexp(1, (exponent > least_exponent ? exponent : least_exponent) - digits);
    const double result = nearbyint(value / step) * step;
    return fabs(result) > largest ? copysign(INFINITY, value) : result;
}

static inline double as_element(float value, cuimg_element element) {
    return element == CUIMG_ELEMENT_F16    ? rounded(value, 11, -13, 65504)
           : element == CUIMG_ELEMENT_BF16 ? rounded(value, 8, -125, ldexp(255, 120))
                                           : value;
}

static inline double small_float(unsigned bits, int fraction_bits) {
    const int top = (1 << (15 - fraction_bits)) - 1, exponent = (int)(bits >> fraction_bits) & top;
    const double fraction = ldexp(bits & ((1U << fraction_bits) - 1), -fraction_bits);
    const double size = exponent == top ? INFINITY
                        : exponent == 0 ? ldexp(fraction, 1 - top / 2)
                                        : ldexp(1 + fraction, exponent - top / 2);
    return bits >> 15 ? -size : size;
}

static inline double element_at(const void *data, cuimg_element element, int64_t index) {
    if (element == CUIMG_ELEMENT_U8)
        return ((const uint8_t *)data)[index];
    if (element == CUIMG_ELEMENT_F32)
        return ((const float *)data)[index];
    const unsigned bits = ((const uint16_t *)data)[index];
    return element == CUIMG_ELEMENT_U16 ? bits
                                        : small_float(bits, element == CUIMG_ELEMENT_F16 ? 10 : 7);
}

static inline size_t tensor_size(const cuimg_tensor *tensor) {
    size_t size = element_size(tensor->element);
    for (int axis = 0; axis < tensor->rank; axis++)
        size *= (size_t)tensor->shape[axis];
    return size;
}

static inline void *read_tensor(const cuimg_tensor *tensor) {
    void *data = malloc(tensor_size(tensor));
    assert_true(cuimg_tensor_read(tensor, data, NULL));
    return data;
}

/* `data` is what was read of `batch`. */
static inline void check_image_in_batch(const cuimg_tensor *batch, const void *data, int64_t place,
                                        const cuimg_image *image,
                                        const cuimg_loader_options *options) {
    const cuimg_shape shape = image->shape;
    const cuimg_element own = (cuimg_element)(CUIMG_ELEMENT_U8 + shape.sample);
    const int y_axis = options->channels_first ? 2 : 1, c_axis = options->channels_first ? 1 : 3;
    assert_int_equal(batch->element, options->element ? options->element : own);
    assert_true(batch->rank == 4 && batch->shape[y_axis] == shape.height &&
                batch->shape[y_axis + 1] == shape.width && batch->shape[c_axis] == shape.channels);
    for (int64_t i = 0; i < shape.height * shape.width * shape.channels; i++) {
        const int64_t c = i % shape.channels, x = i / shape.channels % shape.width;
        const int64_t y = i / shape.channels / shape.width;
        float value = (float)element_at((const char *)image->pixels + y * (int64_t)image->pitch,
                                        own, x * shape.channels + c);
        if (options->element >= CUIMG_ELEMENT_F32) {
            value /= (float)cuimg_white(shape);
            value -= options->mean_count ? options->mean[options->mean_count > 1 ? c : 0] : 0;
            value /= options->std_count ? options->std[options->std_count > 1 ? c : 0] : 1;
        }
        const double found =
            element_at(data, batch->element,
                       place * batch->strides[0] + y * batch->strides[y_axis] +
                           x * batch->strides[y_axis + 1] + c * batch->strides[c_axis]);
        if (found != as_element(value, batch->element))
            fail_msg("sample %d is %a, not %a", (int)i, found, as_element(value, batch->element));
    }
}
