#include "storage/archive/reader.h"

#include <archive.h>
#include <archive_entry.h>
#include <locale.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "formats/bytes.h"
#include "storage/archive/stream.h"

enum { TAR_BLOCK_BYTES = 512 };

/* Pictures compress a few times at most, and a bomb a thousand times or more. */
enum { MOST_GROWTH = 200, ALWAYS_UNPACKED_BYTES = 1 << 30 };

struct archive_reader {
    struct archive *archive;
    uint64_t start;          /* in the file, of what libarchive sees */
    uint64_t given;          /* to it so far */
    uint64_t trailing_zeros; /* of that */
    uint64_t member_bytes;   /* the sum of the sizes so far */
    struct archive_stream stream;
};

static bool check_growth(const struct archive_reader *reader, uint64_t bytes, cuimg_error *error) {
    return bytes <= ALWAYS_UNPACKED_BYTES || bytes / MOST_GROWTH <= reader->stream.file_size ||
           fail(error, CUIMG_ERROR_LIMIT,
                "the archive unpacks to over 1 GiB and over %d times its size; if you trust it, "
                "unpack it first",
                MOST_GROWTH);
}

static la_ssize_t give_bytes(struct archive *archive, void *context, const void **data) {
    struct archive_reader *reader = context;
    struct bytes bytes;
    if (!stream_read(&reader->stream, &bytes) ||
        !check_growth(reader, reader->given += bytes.size, &reader->stream.failure))
        return ARCHIVE_FATAL;
    size_t zeros = 0;
    while (zeros < bytes.size && zeros < TAR_BLOCK_BYTES && bytes.data[bytes.size - 1 - zeros] == 0)
        zeros++;
    reader->trailing_zeros = zeros + (zeros == bytes.size ? reader->trailing_zeros : 0);
    *data = bytes.data;
    return (la_ssize_t)bytes.size;
}

static la_int64_t skip_bytes(struct archive *archive, void *context, la_int64_t count) {
    struct archive_stream *stream = &((struct archive_reader *)context)->stream;
    const uint64_t before = stream->position;
    stream_seek(stream, before + (uint64_t)count);
    return stream->position > before ? (la_int64_t)(stream->position - before) : 0;
}

static la_int64_t seek_to(struct archive *archive, void *context, la_int64_t offset, int whence) {
    struct archive_stream *stream = &((struct archive_reader *)context)->stream;
    const uint64_t base = whence == SEEK_CUR ? stream->position : 0;
    stream_seek(stream, (whence == SEEK_END ? stream->file_size : base) + (uint64_t)offset);
    return (la_int64_t)stream->position;
}

/* Tars that were joined end to end are read as one. */
static bool start_at_beginning(struct archive_reader *reader) {
    struct archive *archive = reader->archive;
    if (!stream_detect(&reader->stream) || archive_read_support_format_tar(archive) != ARCHIVE_OK ||
        archive_read_set_format_option(archive, "tar", "read_concatenated_archives", "1") !=
            ARCHIVE_OK)
        return false;
    return reader->stream.coding != STREAM_PLAIN ||
           (archive_read_set_skip_callback(archive, skip_bytes) == ARCHIVE_OK &&
            archive_read_set_seek_callback(archive, seek_to) == ARCHIVE_OK &&
            archive_read_support_format_zip_seekable(archive) == ARCHIVE_OK);
}

/* Where among `bytes` the local header of a zip's member starts, if it ends with them; or NULL. */
static const uint8_t *find_local_header(struct bytes bytes) {
    enum { NAME_LENGTH = 26, EXTRA_LENGTH = 28, FIXED_BYTES = 30 };
    for (size_t size = FIXED_BYTES; size <= bytes.size; size++) {
        const uint8_t *header = bytes.data + bytes.size - size;
        if (memcmp(header, "PK\3\4", 4) == 0 &&
            size - FIXED_BYTES == load_integer(header + NAME_LENGTH, 2, false) +
                                      load_integer(header + EXTRA_LENGTH, 2, false))
            return header;
    }
    return NULL;
}

/* libarchive cannot go to a given member, and tells only where its data is. */
static bool start_at_entry(struct archive_reader *reader, uint64_t data) {
    struct archive_stream *stream = &reader->stream;
    for (size_t most = STREAM_FIRST_BYTES; most <= STREAM_BLOCK_BYTES; most *= 4) {
        struct bytes before;
        stream_seek(stream, data > most ? data - most : 0);
        stream->block_bytes = data > most ? most : data;
        if (!stream_read(stream, &before))
            return false;
        const uint8_t *header = find_local_header(before);
        if (!header)
            continue;
        reader->start = stream->position - (uint64_t)(before.data + before.size - header);
        stream_seek(stream, reader->start);
        return archive_read_support_format_zip_streamable(reader->archive) == ARCHIVE_OK;
    }
    return fail(&stream->failure, CUIMG_ERROR_CORRUPT,
                "the archive is damaged: a member has no header");
}

struct archive_reader *archive_reader_open(int descriptor, uint64_t size, enum archive_pass pass,
                                           uint64_t data, cuimg_error *error) {
    struct archive_reader *reader = allocate(1, sizeof *reader, error);
    if (!reader) {
        close(descriptor);
        return NULL;
    }
    memset(reader, 0, offsetof(struct archive_reader, stream));
    stream_begin(&reader->stream, descriptor, size);
    struct archive *archive = reader->archive = archive_read_new();
    if (archive &&
        (pass == PASS_OVER_ALL ? start_at_beginning(reader) : start_at_entry(reader, data)) &&
        archive_read_set_read_callback(archive, give_bytes) == ARCHIVE_OK &&
        archive_read_set_callback_data(archive, reader) == ARCHIVE_OK &&
        archive_read_open1(archive) == ARCHIVE_OK)
        return reader;
    stream_blame(&reader->stream, archive, error);
    archive_reader_close(reader);
    return NULL;
}

void archive_reader_close(struct archive_reader *reader) {
    if (!reader)
        return;
    archive_read_free(reader->archive);
    stream_end(&reader->stream);
    free(reader);
}

static locale_t utf8;

static void create_utf8_locale(void) {
    utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

/* libarchive gives names in the thread's locale, and drops those that it cannot express. */
static int read_header(struct archive *archive, struct archive_entry **entry,
                       struct member_header *member) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_utf8_locale);
    locale_t usual = uselocale(utf8);
    const int status = archive_read_next_header(archive, entry);
    const bool found = status == ARCHIVE_OK || status == ARCHIVE_WARN;
    member->name = found ? archive_entry_pathname(*entry) : NULL;
    member->hard_link = found ? archive_entry_hardlink(*entry) : NULL;
    uselocale(usual);
    return status;
}

static enum member_access access_to(const struct archive_reader *reader, bool is_zip,
                                    struct archive_entry *entry) {
    if (is_zip)
        return ACCESS_BY_ENTRY;
    return reader->stream.coding == STREAM_PLAIN && archive_entry_sparse_count(entry) == 0
               ? ACCESS_DIRECT
               : ACCESS_IN_ORDER;
}

bool archive_reader_next(struct archive_reader *reader, struct member_header *member,
                         cuimg_error *error) {
    struct archive *archive = reader->archive;
    struct archive_entry *entry;
    const int status = read_header(archive, &entry, member);
    const bool is_zip = (archive_format(archive) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_ZIP;
    struct member_place *place = &member->place;
    place->data = reader->start + (uint64_t)archive_filter_bytes(archive, 0);
    /* libarchive takes a tar that is cut between two members for a whole one. */
    if (status == ARCHIVE_EOF && reader->stream.failure.status == CUIMG_OK)
        return is_zip ||
               ((int64_t)place->data > archive_read_header_position(archive) &&
                reader->trailing_zeros >= TAR_BLOCK_BYTES) ||
               fail(error, CUIMG_ERROR_CORRUPT, "the archive is cut short: it has no end mark");
    if (!member->name)
        return stream_blame(&reader->stream, archive, error);
    member->is_directory = archive_entry_filetype(entry) == AE_IFDIR;
    member->is_file = archive_entry_filetype(entry) == AE_IFREG && !member->hard_link;
    if (member->is_file && archive_entry_is_encrypted(entry))
        return fail(error, CUIMG_ERROR_UNSUPPORTED, "the archive is encrypted");
    place->size = (uint64_t)archive_entry_size(entry);
    place->access = access_to(reader, is_zip, entry);
    return archive_reader_count(reader, place->size, error);
}

bool archive_reader_count(struct archive_reader *reader, uint64_t size, cuimg_error *error) {
    return check_growth(reader, size, error) &&
           check_growth(reader, reader->member_bytes += size, error);
}

bool archive_reader_copy(struct archive_reader *reader, uint64_t size, bool is_rest,
                         struct sink *to, cuimg_error *error) {
    uint8_t piece[STREAM_BLOCK_BYTES];
    /* Only an attempt to read past the end gets a zip member's checksum checked. */
    while (size > 0 || is_rest) {
        const size_t wanted = size == 0 || size > sizeof piece ? sizeof piece : size;
        const la_ssize_t count = archive_read_data(reader->archive, piece, wanted);
        if (count < 0)
            return stream_blame(&reader->stream, reader->archive, error);
        if (size == 0 || count == 0)
            return (size == 0 && count == 0) ||
                   fail(error, CUIMG_ERROR_CORRUPT,
                        "the archive is damaged: a member does not have the size that it states");
        if (!sink_write(to, piece, (size_t)count, error))
            return false;
        size -= (uint64_t)count;
    }
    return true;
}
