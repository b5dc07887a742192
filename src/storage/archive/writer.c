#include "storage/archive/writer.h"

#include <archive.h>
#include <archive_entry.h>

/* A writer is also the sink for its present member's bytes. */
struct tar_writer {
    struct sink member;
    struct sink *sink; /* NULL once it is to get no more */
    struct archive *archive;
    struct archive_entry *entry;
    cuimg_error failure;
};

static la_ssize_t pass_on(struct archive *archive, void *context, const void *data, size_t size) {
    struct tar_writer *writer = context;
    if (writer->sink && !sink_write(writer->sink, data, size, &writer->failure))
        writer->sink = NULL;
    return (la_ssize_t)size;
}

/* With the sink's failures kept from it, libarchive can only run out of memory. */
static bool check(const struct tar_writer *writer, bool ok, cuimg_error *error) {
    if (writer->sink)
        return ok || fail(error, CUIMG_ERROR_MEMORY, "out of memory");
    *error = writer->failure;
    return false;
}

static bool write_data(struct sink *sink, const void *data, size_t size, cuimg_error *error) {
    struct tar_writer *writer = (struct tar_writer *)sink;
    return check(writer, archive_write_data(writer->archive, data, size) == (la_ssize_t)size,
                 error);
}

/* GNU's format takes a name of any length as bytes, where POSIX's would consult the locale. */
struct tar_writer *tar_writer_create(struct sink *sink, cuimg_error *error) {
    struct tar_writer *writer = allocate_zeroed(1, sizeof *writer, error);
    if (!writer)
        return NULL;
    writer->member.write = write_data;
    writer->sink = sink;
    struct archive *archive = writer->archive = archive_write_new();
    writer->entry = archive_entry_new();
    const bool ok = archive && writer->entry &&
                    archive_write_set_format_gnutar(archive) == ARCHIVE_OK &&
                    archive_write_set_bytes_per_block(archive, 0) == ARCHIVE_OK &&
                    archive_write_open(archive, writer, NULL, pass_on, NULL) == ARCHIVE_OK;
    if (check(writer, ok, error))
        return writer;
    tar_writer_free(writer);
    return NULL;
}

void tar_writer_free(struct tar_writer *writer) {
    if (!writer)
        return;
    writer->sink = NULL;
    archive_write_free(writer->archive);
    archive_entry_free(writer->entry);
    free(writer);
}

bool tar_writer_add(struct tar_writer *writer, const char *name, const struct blob *blob,
                    uint64_t offset, uint64_t size, cuimg_error *error) {
    archive_entry_set_mode(writer->entry, AE_IFREG | S_IRUSR | S_IWUSR | S_IRGRP | S_IROTH);
    archive_entry_set_pathname(writer->entry, name);
    archive_entry_set_size(writer->entry, (la_int64_t)size);
    return check(writer,
                 archive_entry_pathname(writer->entry) &&
                     archive_write_header(writer->archive, writer->entry) == ARCHIVE_OK,
                 error) &&
           blob_copy(blob, offset, size, &writer->member, error);
}

bool tar_writer_finish(struct tar_writer *writer, cuimg_error *error) {
    return check(writer, archive_write_close(writer->archive) == ARCHIVE_OK, error);
}
