/* The bytes of an archive's file, decompressed if it is compressed as a whole. */
#pragma once

#include <isa-l/igzip_lib.h>

#include "core/memory.h"

struct archive;

/* Reads start small, for a member's headers where its data is going to be skipped, and grow. */
enum { STREAM_FIRST_BYTES = 4 << 10, STREAM_BLOCK_BYTES = 64 << 10 };

struct archive_stream {
    int descriptor;
    uint64_t file_size, position;
    size_t block_bytes; /* of the next read of the file */
    enum { STREAM_PLAIN, STREAM_GZIP, STREAM_FILTERED } coding;
    struct inflate_state gzip;
    struct isal_gzip_header gzip_header;
    bool in_gzip_header;
    struct archive *filter;
    cuimg_error failure; /* of any function here, since libarchive would tell little of it */
    uint8_t block[STREAM_BLOCK_BYTES], unpacked[STREAM_BLOCK_BYTES];
};

/* Takes the descriptor. The stream starts out plain. */
void stream_begin(struct archive_stream *stream, int descriptor, uint64_t file_size);
void stream_end(struct archive_stream *stream);

/* Before any read: looks for compression. */
bool stream_detect(struct archive_stream *stream);

/* Lends the next bytes, of which there are none at the end. */
bool stream_read(struct archive_stream *stream, struct bytes *bytes);

/* Of a plain stream. It stops at the end of the file. */
void stream_seek(struct archive_stream *stream, uint64_t position);

/* Says why a call on `archive`, which reads the stream, has failed. Returns false. */
bool stream_blame(const struct archive_stream *stream, struct archive *archive, cuimg_error *error);
