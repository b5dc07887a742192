#include "storage/archive/stream.h"

#include <archive.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "formats/bytes.h"

void stream_seek(struct archive_stream *stream, uint64_t position) {
    stream->position = position < stream->file_size ? position : stream->file_size;
    stream->block_bytes = STREAM_FIRST_BYTES;
}

void stream_begin(struct archive_stream *stream, int descriptor, uint64_t file_size) {
    stream->descriptor = descriptor;
    stream->file_size = file_size;
    stream->coding = STREAM_PLAIN;
    stream->filter = NULL;
    stream->failure.status = CUIMG_OK;
    stream_seek(stream, 0);
}

void stream_end(struct archive_stream *stream) {
    archive_read_free(stream->filter);
    close(stream->descriptor);
}

bool stream_blame(const struct archive_stream *stream, struct archive *archive,
                  cuimg_error *error) {
    if (stream->failure.status != CUIMG_OK) {
        *error = stream->failure;
        return false;
    }
    const char *cause = archive ? archive_error_string(archive) : NULL;
    if ((cause ? archive_errno(archive) : errno) == ENOMEM)
        return fail(error, CUIMG_ERROR_MEMORY, "out of memory");
    return fail(error, CUIMG_ERROR_CORRUPT,
                "the archive is cut short, damaged or of another kind%s%.*s", cause ? ": " : "",
                cause ? (int)strcspn(cause, "\n") : 0, cause ? cause : "");
}

static bool read_block(struct archive_stream *stream, struct bytes *bytes) {
    ssize_t count;
    do
        count =
            pread(stream->descriptor, stream->block, stream->block_bytes, (off_t)stream->position);
    while (count < 0 && errno == EINTR);
    if (count < 0)
        return fail_errno(&stream->failure, "cannot read");
    *bytes = (struct bytes){stream->block, (size_t)count};
    stream->position += bytes->size;
    if (stream->block_bytes < sizeof stream->block)
        stream->block_bytes *= 2;
    return true;
}

static la_ssize_t read_for_filter(struct archive *archive, void *stream, const void **data) {
    struct bytes bytes = {0};
    const bool ok = read_block(stream, &bytes);
    *data = bytes.data;
    return ok ? (la_ssize_t)bytes.size : ARCHIVE_FATAL;
}

static bool open_filter(struct archive_stream *stream) {
    struct archive *filter = stream->filter = archive_read_new();
    struct archive_entry *entry;
    /* Not all that libarchive knows, since for some it would start other programs. */
    if (!filter || archive_read_support_filter_bzip2(filter) < ARCHIVE_WARN ||
        archive_read_support_filter_xz(filter) < ARCHIVE_WARN ||
        archive_read_support_filter_zstd(filter) < ARCHIVE_WARN ||
        archive_read_support_filter_lz4(filter) < ARCHIVE_WARN ||
        archive_read_support_format_raw(filter) != ARCHIVE_OK ||
        archive_read_open(filter, stream, NULL, read_for_filter, NULL) != ARCHIVE_OK ||
        archive_read_next_header(filter, &entry) != ARCHIVE_OK)
        return stream_blame(stream, filter, &stream->failure);
    if (archive_filter_code(filter, 0) == ARCHIVE_FILTER_NONE)
        stream_seek(stream, 0);
    else
        stream->coding = STREAM_FILTERED;
    return true;
}

static void begin_gzip_member(struct archive_stream *stream) {
    isal_inflate_reset(&stream->gzip);
    stream->gzip.crc_flag = ISAL_GZIP_NO_HDR_VER;
    stream->gzip_header = (struct isal_gzip_header){0};
    stream->in_gzip_header = true;
}

bool stream_detect(struct archive_stream *stream) {
    struct bytes start;
    if (!read_block(stream, &start))
        return false;
    stream_seek(stream, 0);
    if (start.size == 0)
        return fail(&stream->failure, CUIMG_ERROR_CORRUPT, "the file is empty");
    if (!starts_with(start, LITERAL_BYTES("\x1f\x8b\x08")))
        return open_filter(stream);
    stream->coding = STREAM_GZIP;
    isal_inflate_init(&stream->gzip);
    begin_gzip_member(stream);
    return true;
}

/* Another gzip member may follow the first, and so may padding. */
static void find_next_member(struct archive_stream *stream) {
    struct inflate_state *gzip = &stream->gzip;
    for (; gzip->avail_in > 0 && *gzip->next_in == 0; gzip->avail_in--)
        gzip->next_in++;
    if (gzip->avail_in > 0)
        begin_gzip_member(stream);
}

/* Left to itself, isal_inflate forgets a header's flags when the input ends inside the header. */
static bool inflate_member(struct archive_stream *stream) {
    if (stream->in_gzip_header) {
        const int status = isal_read_gzip_header(&stream->gzip, &stream->gzip_header);
        if (status != ISAL_DECOMP_OK)
            return status == ISAL_END_INPUT;
        stream->in_gzip_header = false;
    }
    return isal_inflate(&stream->gzip) == ISAL_DECOMP_OK;
}

/* libarchive's own gzip filter does not check the CRC. */
static bool read_gzip(struct archive_stream *stream, struct bytes *bytes) {
    struct inflate_state *gzip = &stream->gzip;
    gzip->next_out = stream->unpacked;
    gzip->avail_out = sizeof stream->unpacked;
    for (bool at_end = false; !at_end && gzip->next_out == stream->unpacked;) {
        if (gzip->avail_in == 0) {
            if (!read_block(stream, bytes))
                return false;
            gzip->next_in = stream->block;
            gzip->avail_in = (uint32_t)bytes->size;
            at_end = bytes->size == 0;
        }
        if (gzip->block_state == ISAL_BLOCK_FINISH)
            find_next_member(stream);
        if (gzip->block_state != ISAL_BLOCK_FINISH && !inflate_member(stream))
            return fail(&stream->failure, CUIMG_ERROR_CORRUPT,
                        "the archive is damaged: its gzip data or checksum is wrong");
    }
    *bytes = (struct bytes){stream->unpacked, (size_t)(gzip->next_out - stream->unpacked)};
    return bytes->size > 0 || gzip->block_state == ISAL_BLOCK_FINISH ||
           fail(&stream->failure, CUIMG_ERROR_CORRUPT, "the archive is cut short");
}

bool stream_read(struct archive_stream *stream, struct bytes *bytes) {
    if (stream->coding != STREAM_FILTERED)
        return (stream->coding == STREAM_GZIP ? read_gzip : read_block)(stream, bytes);
    const la_ssize_t count =
        archive_read_data(stream->filter, stream->unpacked, sizeof stream->unpacked);
    *bytes = (struct bytes){stream->unpacked, (size_t)count};
    return count >= 0 || stream_blame(stream, stream->filter, &stream->failure);
}
