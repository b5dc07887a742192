/* Gives libjpeg a file in memory, and judges what it finds odd there. What leaves every pixel
 * intact is a warning, and all else is an error. */
#pragma once

#include "core/memory.h"
#include "formats/jpeg/errors.h"

struct jpeg_source {
    struct jpeg_source_mgr manager;
    struct bytes file;
    struct bytes ending; /* an EOI, for when the file runs out */
    cuimg_warnings *warnings;
    void (*next_emit_message)(j_common_ptr codec, int level);
    bool in_scan;    /* the last segment was an SOS */
    bool saw_stray;  /* bytes between segments */
    bool ran_out;    /* the EOI that libjpeg has, or will be given, is not the file's */
    size_t unpadded; /* where the last scan ends without the zeros after it; 0 if none were seen */
};

/* For a new codec, whose errors are caught. */
void attach_jpeg_source(j_decompress_ptr codec, struct jpeg_source *source, struct bytes file,
                        cuimg_warnings *warnings);

/* Carries on from the same place in `file`, which starts with the bytes that the source had. */
void extend_jpeg_source(struct jpeg_source *source, struct bytes file);

/* Both may longjmp. The first follows jpeg_start_decompress(), and the second takes the
 * place of jpeg_finish_decompress(), and leaves setjmp() to be called anew. */
bool check_scans(j_decompress_ptr codec, cuimg_error *error);
bool finish_jpeg(j_decompress_ptr codec, cuimg_error *error);
