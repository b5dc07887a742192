#include "run/record/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "run/record/dated.h"
#include "run/record/files.h"

/* Each time that the files change under a reader, another run has begun or ended. */
enum { MOST_READINGS = 10000 };

/* Reads up to the next line feed, with which `line` then ends unless the line is too long or the
 * file's last. A carriage return before it, as a checkout on Windows adds, is left out. */
static size_t read_line(FILE *stream, char line[MAX_ENTRY_BYTES]) {
    size_t length = 0;
    for (int byte = 0; byte != '\n' && length < MAX_ENTRY_BYTES - 1;) {
        byte = getc_unlocked(stream);
        if (byte == EOF)
            break;
        length -= byte == '\n' && length > 0 && line[length - 1] == '\r';
        line[length++] = (char)byte;
    }
    line[length] = '\0';
    return length;
}

static enum record_version read_title(FILE *stream) {
    char line[MAX_ENTRY_BYTES];
    if (read_line(stream, line) == 0)
        return RECORD_EMPTY;
    if (strcmp(line, DATED_TITLE) == 0)
        return RECORD_DATED;
    return strcmp(line, RECORD_TITLE) == 0 ? RECORD_CURRENT : RECORD_UNKNOWN;
}

static bool add_entry(const struct record_reader *reader, struct record_entry entry,
                      cuimg_error *error) {
    char name[PATH_MAX];
    if (reader->way_back && strncmp(entry.name, reader->way_back, strlen(reader->way_back)) == 0) {
        entry.name += strlen(reader->way_back);
    } else if (reader->way) {
        /* Of what lies outside the tree, a result in place may since have been moved into it. */
        if ((reader->way_back && entry.kind != ENTRY_CHANGED) ||
            snprintf(name, sizeof name, "%s%s", reader->way, entry.name) >= PATH_MAX)
            return true;
        entry.name = name;
    }
    return table_add(reader->table, &entry, error);
}

static bool read_dated(struct record_reader *reader, FILE *stream, cuimg_error *error) {
    uint64_t recipe = 0;
    char piece[BUFSIZ];
    for (size_t size; (size = fread(piece, 1, sizeof piece, stream)) > 0;)
        recipe = digest_bytes(recipe, piece, size);
    struct stat status = {0};
    fstat(fileno(stream), &status);
    reader->untidy = true;
    return add_entry(reader, dated_entry(recipe, status.st_mtim), error);
}

/* A last line without its end is still being written, or was when its run was killed. Either way
 * its file has not got its name. */
static bool read_entries(struct record_reader *reader, FILE *stream, const char *path,
                         cuimg_error *error) {
    char line[MAX_ENTRY_BYTES];
    long long number = 2;
    for (size_t length; (length = read_line(stream, line)) > 0;) {
        struct record_entry entry;
        const bool has_end = line[length - 1] == '\n';
        if (entry_parse(&entry, line, length - has_end)) {
            if (!add_entry(reader, entry, error))
                return false;
        } else if (has_end && length > 1 && reader->damage.status == CUIMG_OK) {
            error_set(&reader->damage, CUIMG_ERROR_USAGE, "%.700s: line %lld is damaged", path,
                      number);
        }
        number += has_end;
    }
    return true;
}

bool read_record_stream(struct record_reader *reader, FILE *stream, const char *path,
                        cuimg_error *error) {
    const enum record_version version = read_title(stream);
    if ((version == RECORD_DATED && !read_dated(reader, stream, error)) ||
        (version == RECORD_CURRENT && !read_entries(reader, stream, path, error)))
        return false;
    return !ferror(stream) || fail_on_file(path, "cannot read", error);
}

/* Does not wait for a FIFO's writer. */
static FILE *open_stream(const char *path, cuimg_error *error) {
    const int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    FILE *stream = descriptor < 0 ? NULL : fdopen(descriptor, "r");
    if (!stream)
        fail_on_file(path, "cannot open", error);
    if (!stream && descriptor >= 0)
        close(descriptor);
    return stream;
}

bool read_version(const char *path, enum record_version *version, cuimg_error *error) {
    *version = RECORD_EMPTY;
    FILE *stream = open_stream(path, error);
    if (!stream)
        return errno == ENOENT || errno == ENOTDIR;
    *version = read_title(stream);
    const bool ok = !ferror(stream) || fail_on_file(path, "cannot read", error);
    fclose(stream);
    return ok;
}

bool read_record_file(struct record_reader *reader, const char *path, cuimg_error *error) {
    FILE *stream = open_stream(path, error);
    if (!stream)
        return false;
    const bool ok = read_record_stream(reader, stream, path, error);
    const int cause = errno;
    fclose(stream);
    errno = cause;
    return ok;
}

/* Which files a record had at some moment. Entries only ever move along with a change in these. */
struct record_files {
    struct names logs;
    uint64_t merged; /* the stamp of RECORD_NAME, or NO_STAMP */
    uint64_t digest;
};

static bool list_files(struct record_files *files, const char *directory, cuimg_error *error) {
    char path[PATH_MAX];
    struct stat status;
    names_free(&files->logs);
    record_file_path(directory, RECORD_NAME, path);
    files->merged =
        stat(path, &status) == 0 && S_ISREG(status.st_mode) ? stamp_of(&status) : NO_STAMP;
    if (!list_logs(directory, &files->logs, error))
        return false;
    files->digest = files->merged;
    for (int64_t i = 0; i < names_count(&files->logs); i++)
        files->digest = digest_text(files->digest, name_at(&files->logs, i));
    return true;
}

/* A file that has gone shows in the next list. */
static bool read_files(struct record_reader *reader, const struct record_files *files,
                       const char *directory, cuimg_error *error) {
    for (int64_t i = files->merged == NO_STAMP ? 0 : -1; i < names_count(&files->logs); i++) {
        char path[PATH_MAX];
        record_file_path(directory, i < 0 ? RECORD_NAME : name_at(&files->logs, i), path);
        if (!read_record_file(reader, path, error) && errno != ENOENT && errno != ESTALE)
            return false;
        reader->untidy |= i >= 0 && log_is_abandoned(path, NULL);
    }
    return true;
}

bool read_record(struct record_reader *reader, const char *directory, cuimg_error *error) {
    struct record_files files = {0};
    bool ok = list_files(&files, directory, error), steady = false;
    for (int i = 0; ok && !steady && i < MOST_READINGS; i++) {
        const uint64_t before = files.digest;
        ok = read_files(reader, &files, directory, error) && list_files(&files, directory, error);
        steady = files.digest == before;
    }
    names_free(&files.logs);
    return ok && (steady || fail(error, CUIMG_ERROR_IO,
                                 "%.700s: other runs keep changing the batch record", directory));
}
