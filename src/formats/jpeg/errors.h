/* Turns libjpeg's errors, and its warnings of corrupt data, into a cuimg_error and a long jump. */
#pragma once

#include <setjmp.h>
#include <stdio.h> /* which jpeglib.h needs before it */

#include <jpeglib.h>

#include "core/error.h"

/* A function that calls libjpeg sets `error`, and returns false if setjmp(jump) returns again. */
struct jpeg_errors {
    struct jpeg_error_mgr manager;
    jmp_buf jump;
    cuimg_error *error;
};

/* By the code of its SOF marker, with Huffman or arithmetic coding. */
static inline bool is_lossless_frame(int marker) {
    return marker == 0xc3 || marker == 0xcb;
}

/* Returns the value for a codec's `err`. */
struct jpeg_error_mgr *catch_jpeg_errors(struct jpeg_errors *errors, cuimg_error *error);

/* For callbacks: where to describe a failure, and the way out once that is done. */
cuimg_error *jpeg_error_of(struct jpeg_error_mgr *manager);
_Noreturn void jpeg_longjmp(struct jpeg_error_mgr *manager);
