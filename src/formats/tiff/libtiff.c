#include "formats/tiff/libtiff.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>

#include "formats/bytes.h"
#include "kernels/common/arithmetic.h"

static bool describes_pixels(int tag, double photometric) {
    static const uint16_t tags[] = {
        TIFFTAG_IMAGEWIDTH,      TIFFTAG_IMAGELENGTH,      TIFFTAG_BITSPERSAMPLE,
        TIFFTAG_COMPRESSION,     TIFFTAG_PHOTOMETRIC,      TIFFTAG_FILLORDER,
        TIFFTAG_STRIPOFFSETS,    TIFFTAG_SAMPLESPERPIXEL,  TIFFTAG_ROWSPERSTRIP,
        TIFFTAG_STRIPBYTECOUNTS, TIFFTAG_PLANARCONFIG,     TIFFTAG_GROUP3OPTIONS,
        TIFFTAG_GROUP4OPTIONS,   TIFFTAG_PREDICTOR,        TIFFTAG_TILEWIDTH,
        TIFFTAG_TILELENGTH,      TIFFTAG_TILEOFFSETS,      TIFFTAG_TILEBYTECOUNTS,
        TIFFTAG_INKSET,          TIFFTAG_EXTRASAMPLES,     TIFFTAG_SAMPLEFORMAT,
        TIFFTAG_JPEGTABLES,      TIFFTAG_YCBCRSUBSAMPLING, TIFFTAG_MATTEING,
        TIFFTAG_DATATYPE,        TIFFTAG_IMAGEDEPTH,       TIFFTAG_TILEDEPTH,
        TIFFTAG_LERC_PARAMETERS};
    for (size_t i = 0; i < COUNT_OF(tags); i++)
        if (tag == tags[i])
            return true;
    return (tag >= TIFFTAG_JPEGPROC && tag <= TIFFTAG_JPEGACTABLES) ||
           (photometric == PHOTOMETRIC_PALETTE && tag == TIFFTAG_COLORMAP) ||
           (photometric == PHOTOMETRIC_YCBCR &&
            (tag == TIFFTAG_YCBCRCOEFFICIENTS || tag == TIFFTAG_REFERENCEBLACKWHITE));
}

bool isolated_page_create(struct isolated_page *isolated, const struct directory *page,
                          cuimg_error *error) {
    static const uint8_t zeros[sizeof(uint64_t)];
    const struct tiff_file *file = page->file;
    const struct tiff_sizes sizes = file->sizes;
    *isolated = (struct isolated_page){.file = file, .offset = page->offset};
    store_integer(isolated->first_directory, page->offset, sizes.offset, file->big_endian);
    double photometric;
    if (!read_number(page, TIFFTAG_PHOTOMETRIC, &photometric, error) ||
        !buffer_append(&isolated->directory, zeros, (size_t)sizes.count, error))
        return false;
    uint64_t count = 0;
    for (int i = 0; i < page->count; i++) {
        const struct ifd_entry field = field_at(page, i);
        if (!describes_pixels(field.tag, photometric))
            continue;
        if (!field.valid)
            return fail(error, CUIMG_ERROR_CORRUPT,
                        "truncated or damaged: the value of tag %d is not in the file", field.tag);
        if (!buffer_append(&isolated->directory, page->entries + i * sizes.entry,
                           (size_t)sizes.entry, error))
            return false;
        count++;
    }
    store_integer(isolated->directory.data, count, sizes.count, file->big_endian);
    return buffer_append(&isolated->directory, zeros, (size_t)sizes.offset, error);
}

/* `read` holds `size` bytes from `position` on. Puts in those of `bytes`, which start at `at`. */
static void overlay(uint8_t *read, int64_t position, int64_t size, struct bytes bytes, int64_t at) {
    const int64_t first = max64(position, at);
    const int64_t end = min64(position + size, at + (int64_t)bytes.size);
    if (first < end)
        memcpy(read + (first - position), bytes.data + (first - at), (size_t)(end - first));
}

static void note_failure(struct libtiff *libtiff, const cuimg_error *error) {
    if (libtiff->error.status == CUIMG_OK)
        libtiff->error = *error;
}

static toff_t file_size(thandle_t handle) {
    const struct libtiff *libtiff = handle;
    return libtiff->page ? libtiff->page->file->input.size : libtiff->position;
}

static tmsize_t read_input(thandle_t handle, void *to, tmsize_t size) {
    struct libtiff *libtiff = handle;
    const struct isolated_page *page = libtiff->page;
    if (libtiff->position >= file_size(handle))
        return 0;
    const int64_t position = (int64_t)libtiff->position;
    size = min64(size, (int64_t)file_size(handle) - position);
    cuimg_error error;
    if (!input_read_at(&page->file->input, libtiff->position, to, (size_t)size, &error)) {
        note_failure(libtiff, &error);
        return 0;
    }
    const int offset_size = page->file->sizes.offset;
    if (libtiff->opening) {
        overlay(to, position, size, (struct bytes){page->first_directory, (size_t)offset_size},
                offset_size);
        overlay(to, position, size, buffer_bytes(&page->directory), (int64_t)page->offset);
    }
    libtiff->position += (uint64_t)size;
    return size;
}

/* Until its directory, which is not wanted, libtiff only appends. */
static tmsize_t append_output(thandle_t handle, void *from, tmsize_t size) {
    struct libtiff *libtiff = handle;
    cuimg_error error;
    if (!buffer_append(libtiff->written, from, (size_t)size, &error))
        note_failure(libtiff, &error);
    libtiff->position += (uint64_t)size;
    return size;
}

static toff_t seek(thandle_t handle, toff_t offset, int whence) {
    struct libtiff *libtiff = handle;
    const toff_t base = whence == SEEK_SET   ? 0
                        : whence == SEEK_CUR ? libtiff->position
                                             : file_size(handle);
    return libtiff->position = base + offset;
}

static int close_nothing(thandle_t handle) {
    return 0;
}

/* Warnings about how a file was written, after which its pixels are right. */
static bool is_harmless(const struct libtiff *libtiff, const char *warning) {
    static const char *const remarks[] = {
        "Old-style LZW", "old-style JPEG", "progressive mode",      "exceeds expected dimensions",
        "JFIF revision", "Subsampling",    "Invalid SOS parameters"};
    if (libtiff->opening)
        return !strstr(warning, "tag ignored");
    for (size_t i = 0; i < COUNT_OF(remarks); i++)
        if (strstr(warning, remarks[i]))
            return true;
    return false;
}

__attribute__((format(printf, 3, 0))) static void
on_message(struct libtiff *libtiff, bool is_warning, const char *format, va_list arguments) {
    /* Each codec has its own words for this error. A warning must name memory as well, since a
     * malloc that succeeds at its second try leaves ENOMEM too. */
    const bool out_of_memory = errno == ENOMEM && (!is_warning || strcasestr(format, "memory"));
    char text[sizeof libtiff->error.message / 2];
    vsnprintf(text, sizeof text, format, arguments);
    text[strcspn(text, "\n")] = '\0';
    if (libtiff->error.status != CUIMG_OK ||
        (is_warning && !out_of_memory && is_harmless(libtiff, text)))
        return;
    if (out_of_memory)
        error_set(&libtiff->error, CUIMG_ERROR_MEMORY, "out of memory in libtiff");
    else
        error_set(&libtiff->error, CUIMG_ERROR_CORRUPT, "the TIFF is damaged: %s", text);
    if (out_of_memory && libtiff->out_of_memory)
        longjmp(*libtiff->out_of_memory, 1);
}

#define CLIENT(libtiff, mode)                                                                      \
    "TIFF", mode, libtiff, read_input, append_output, seek, close_nothing, file_size, NULL, NULL

#if TIFFLIB_VERSION >= 20221213 /* 4.5, which has handlers for each file */

static int on_error(TIFF *tiff, void *libtiff, const char *module, const char *format,
                    va_list arguments) {
    on_message(libtiff, false, format, arguments);
    return true;
}

static int on_warning(TIFF *tiff, void *libtiff, const char *module, const char *format,
                      va_list arguments) {
    on_message(libtiff, true, format, arguments);
    return true;
}

static void route_messages_to(struct libtiff *libtiff) {
}

static TIFF *open_client(struct libtiff *libtiff, const char *mode) {
    TIFFOpenOptions *options = libtiff->options = TIFFOpenOptionsAlloc();
    if (!options)
        return NULL;
    TIFFOpenOptionsSetErrorHandlerExtR(options, on_error, libtiff);
    TIFFOpenOptionsSetWarningHandlerExtR(options, on_warning, libtiff);
    return TIFFClientOpenExt(CLIENT(libtiff, mode), options);
}

static void free_options(struct libtiff *libtiff) {
    TIFFOpenOptionsFree(libtiff->options);
}

#else /* The handlers are the process's, so ours pass on what is not meant for them. */

static _Thread_local struct libtiff *listener;
static TIFFErrorHandler their_error_handler, their_warning_handler;

static void on_error(const char *module, const char *format, va_list arguments) {
    if (listener)
        on_message(listener, false, format, arguments);
    else if (their_error_handler)
        their_error_handler(module, format, arguments);
}

static void on_warning(const char *module, const char *format, va_list arguments) {
    if (listener)
        on_message(listener, true, format, arguments);
    else if (their_warning_handler)
        their_warning_handler(module, format, arguments);
}

/* Ours stand only while some thread is in a call, so that others can set theirs between calls. */
static void route_messages_to(struct libtiff *libtiff) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static int listeners;
    listener = libtiff;
    pthread_mutex_lock(&lock);
    if (libtiff && listeners++ == 0) {
        their_error_handler = TIFFSetErrorHandler(on_error);
        their_warning_handler = TIFFSetWarningHandler(on_warning);
    } else if (!libtiff && --listeners == 0) {
        TIFFSetErrorHandler(their_error_handler);
        TIFFSetWarningHandler(their_warning_handler);
    }
    pthread_mutex_unlock(&lock);
}

static TIFF *open_client(struct libtiff *libtiff, const char *mode) {
    return TIFFClientOpen(CLIENT(libtiff, mode));
}

static void free_options(struct libtiff *libtiff) {
}

#endif

TIFF *libtiff_begin(struct libtiff *libtiff) {
    route_messages_to(libtiff);
    libtiff->error.status = CUIMG_OK;
    errno = 0;
    return libtiff->tiff;
}

bool libtiff_end(struct libtiff *libtiff, bool ok, cuimg_error *error) {
    const bool out_of_memory = errno == ENOMEM;
    route_messages_to(NULL);
    if (libtiff->error.status != CUIMG_OK) {
        *error = libtiff->error;
        return false;
    }
    return ok || (out_of_memory ? fail(error, CUIMG_ERROR_MEMORY, "out of memory in libtiff")
                                : fail(error, CUIMG_ERROR_CORRUPT, "the TIFF is damaged"));
}

/* libtiff crashes if it goes on after failing to grow its table of tags. So a long jump leaves it,
 * and the few kilobytes that it had taken are lost. */
static TIFF *open_guarded(struct libtiff *libtiff, int compression) {
    jmp_buf out_of_memory;
    libtiff->out_of_memory = &out_of_memory;
    if (setjmp(out_of_memory) == 0) {
        /* What is read is neither mapped, nor has its strips chopped. */
        TIFF *tiff = open_client(libtiff, libtiff->page ? "rmc" : "w");
        if (tiff && !libtiff->page)
            TIFFSetField(tiff, TIFFTAG_COMPRESSION, compression);
        libtiff->tiff = tiff;
    }
    libtiff->out_of_memory = NULL;
    return libtiff->tiff;
}

static bool start(struct libtiff *libtiff, int compression, cuimg_error *error) {
    libtiff->opening = true;
    libtiff_begin(libtiff);
    const bool ok = libtiff_end(libtiff, open_guarded(libtiff, compression), error);
    libtiff->opening = false;
    free_options(libtiff);
    if (!ok)
        libtiff_close(libtiff);
    return ok;
}

bool libtiff_open(struct libtiff *libtiff, const struct isolated_page *page, cuimg_error *error) {
    *libtiff = (struct libtiff){.page = page};
    return start(libtiff, 0, error);
}

bool libtiff_create(struct libtiff *libtiff, struct buffer *written, int compression,
                    cuimg_error *error) {
    *libtiff = (struct libtiff){.written = written};
    return start(libtiff, compression, error);
}

void libtiff_close(struct libtiff *libtiff) {
    if (!libtiff->tiff)
        return;
    TIFFSetMode(libtiff->tiff, O_RDONLY); /* which saves it writing a directory */
    TIFFCleanup(libtiff_begin(libtiff));
    route_messages_to(NULL);
    libtiff->tiff = NULL;
}
