#include "formats/jpeg/errors.h"

#include <jerror.h>

cuimg_error *jpeg_error_of(struct jpeg_error_mgr *manager) {
    return ((struct jpeg_errors *)manager)->error;
}

_Noreturn void jpeg_longjmp(struct jpeg_error_mgr *manager) {
    longjmp(((struct jpeg_errors *)manager)->jump, 1);
}

static _Noreturn void on_error(j_common_ptr codec) {
    cuimg_error *error = jpeg_error_of(codec->err);
    char message[JMSG_LENGTH_MAX];
    codec->err->format_message(codec, message);
    switch (codec->err->msg_code) {
    case JWRN_JPEG_EOF:
        error_set(error, CUIMG_ERROR_CORRUPT, "truncated: the file ends before the JPEG does");
        break;
    case JERR_OUT_OF_MEMORY:
        error_set(error, CUIMG_ERROR_MEMORY, "out of memory in libjpeg");
        break;
    case JERR_SOF_UNSUPPORTED:
        error_set(error, CUIMG_ERROR_UNSUPPORTED, "cuimg cannot read %s JPEG",
                  is_lossless_frame(codec->err->msg_parm.i[0]) ? "lossless" : "hierarchical");
        break;
    case JERR_FRACT_SAMPLE_NOTIMPL:
        error_set(error, CUIMG_ERROR_UNSUPPORTED, "cuimg cannot read this kind of JPEG: %s",
                  message);
        break;
    default:
        error_set(error, CUIMG_ERROR_CORRUPT, "the JPEG is damaged: %s", message);
    }
    jpeg_longjmp(codec->err);
}

/* These are slips in a header that some cameras make, and leave the picture whole. */
static bool is_harmless(int code) {
    return code == JWRN_JFIF_MAJOR || code == JWRN_ADOBE_XFORM || code == JWRN_NOT_SEQUENTIAL;
}

/* Warnings have a negative level; the rest is tracing. */
static void on_message(j_common_ptr codec, int level) {
    if (level < 0 && !is_harmless(codec->err->msg_code))
        on_error(codec);
}

struct jpeg_error_mgr *catch_jpeg_errors(struct jpeg_errors *errors, cuimg_error *error) {
    jpeg_std_error(&errors->manager);
    errors->manager.error_exit = on_error;
    errors->manager.emit_message = on_message;
    errors->error = error;
    return &errors->manager;
}
