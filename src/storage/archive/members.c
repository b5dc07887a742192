#include "storage/archive/members.h"

#include <string.h>
#include <unistd.h>

#include "core/path.h"
#include "formats/format.h"
#include "storage/system.h"

struct member {
    struct member_place place;
    /* These two, for one that is ACCESS_IN_ORDER. */
    uint64_t digest;
    uint64_t unpacked_at;
};

const char *archive_extension(const char *path) {
    static const char *const EXTENSIONS[] = {".tar",     ".zip",  ".tar.gz", ".tgz",
                                             ".tar.bz2", ".tbz2", ".tar.xz", ".txz",
                                             ".tar.zst", ".tzst", ".tar.lz4"};
    const size_t length = strlen(path);
    for (size_t i = 0; i < COUNT_OF(EXTENSIONS); i++) {
        const size_t size = strlen(EXTENSIONS[i]);
        if (length >= size && strcasecmp(path + length - size, EXTENSIONS[i]) == 0)
            return path + length - size;
    }
    return NULL;
}

struct scan {
    struct members *members;
    const char *prefix;
    const struct selection *selection;
    struct selected *files;
    struct archive_reader *reader;
    struct memory_sink start; /* what has been read of the present member */
};

static bool read_through(struct scan *scan, struct member *member, cuimg_error *error) {
    struct blob *unpacked = scan->members->unpacked;
    struct digest_sink sink = digest_sink(unpacked ? &unpacked->sink : NULL);
    const struct bytes start = buffer_bytes(&scan->start.buffer);
    member->unpacked_at = unpacked ? blob_size(unpacked) : 0;
    const bool ok =
        sink_write(&sink.sink, start.data, start.size, error) &&
        archive_reader_copy(scan->reader, member->place.size - start.size, true, &sink.sink, error);
    member->digest = sink.digest;
    return ok;
}

static bool is_hidden(const char *name) {
    return *name == '.' || strstr(name, "/.");
}

static bool consider(struct scan *scan, const struct member_header *header, cuimg_error *error) {
    if (strlen(scan->prefix) + strlen(header->name) >= PATH_MAX)
        return fail(error, CUIMG_ERROR_LIMIT, "a member's name is too long for a path");
    char path[PATH_MAX];
    stpcpy(path, header->name);
    const char *name = plain_end(squeeze_slashes(path));
    if (header->is_directory || !*name || is_hidden(name) ||
        is_left_out(scan->selection, scan->prefix, strlen(scan->prefix), name))
        return true;
    struct member member = {.place = header->place};
    bool is_image = has_image_extension(name);
    scan->start.buffer.size = 0;
    if (header->is_file && !is_image && member.place.size > 0) {
        const uint64_t size = (uint64_t)min64((int64_t)member.place.size, SIGNATURE_BYTES);
        if (!archive_reader_copy(scan->reader, size, false, &scan->start.sink, error))
            return false;
        is_image = has_image_signature(buffer_bytes(&scan->start.buffer));
    }
    if (!header->is_file || !(is_image || scan->selection->others)) {
        scan->files->passed_over++;
        return true;
    }
    return select_file(scan->files, name, !is_image, error) &&
           (member.place.access != ACCESS_IN_ORDER || read_through(scan, &member, error)) &&
           buffer_append(&scan->members->list, &member, sizeof member, error);
}

bool members_list(struct members *members, const char *prefix, const struct selection *selection,
                  struct selected *files, cuimg_error *error) {
    struct stat status;
    const int descriptor = open_regular_file(members->path, &status, error);
    if (descriptor < 0)
        return false;
    members->stamp = stamp_of(&status);
    members->settled = has_settled(status.st_ctim);
    struct scan scan = {members, prefix, selection, files, NULL, memory_sink()};
    scan.reader =
        archive_reader_open(descriptor, (uint64_t)status.st_size, PASS_OVER_ALL, 0, error);
    bool ok = scan.reader;
    for (struct member_header header;
         ok && (ok = archive_reader_next(scan.reader, &header, error)) && header.name;) {
        const int64_t before = names_count(&files->names);
        ok = pool_check_interruption(selection->pool, error) && consider(&scan, &header, error);
        if (names_count(&files->names) / NAMES_PER_NOTICE > before / NAMES_PER_NOTICE)
            notice_names(selection, NAMES_PER_NOTICE);
    }
    archive_reader_close(scan.reader);
    buffer_free(&scan.start.buffer);
    return ok;
}

void members_free(struct members *members) {
    buffer_free(&members->list);
}

static const struct member *member_at(const struct members *members, int64_t index) {
    return (const struct member *)members->list.data + index;
}

bool member_is_in_order(const struct members *members, int64_t index) {
    return member_at(members, index)->place.access == ACCESS_IN_ORDER && !members->unpacked;
}

void member_cursor_close(struct member_cursor *cursor) {
    archive_reader_close(cursor->reader);
    *cursor = (struct member_cursor){0};
}

static int open_again(const struct members *members, uint64_t *size, cuimg_error *error) {
    struct stat status;
    const int descriptor = open_regular_file(members->path, &status, error);
    if (descriptor < 0)
        return -1;
    *size = (uint64_t)status.st_size;
    if (stamp_of(&status) == members->stamp)
        return descriptor;
    close(descriptor);
    error_set(error, CUIMG_ERROR_CORRUPT, "the archive was changed while it was read");
    return -1;
}

static bool move_cursor(struct member_cursor *cursor, const struct members *members,
                        const struct member_place *place, cuimg_error *error) {
    if (cursor->members != members || cursor->position >= place->data) {
        member_cursor_close(cursor);
        uint64_t size;
        const int descriptor = open_again(members, &size, error);
        if (descriptor < 0)
            return false;
        cursor->members = members;
        cursor->reader = archive_reader_open(
            descriptor, size, place->access == ACCESS_BY_ENTRY ? PASS_FROM_ENTRY : PASS_OVER_ALL,
            place->data, error);
        if (!cursor->reader)
            return false;
    }
    while (cursor->position != place->data) {
        struct member_header header;
        if (!archive_reader_next(cursor->reader, &header, error))
            return false;
        cursor->position = header.place.data;
        if (!header.name || cursor->position > place->data)
            return fail(error, CUIMG_ERROR_CORRUPT,
                        "the archive is damaged: a member is not where it was listed");
    }
    return true;
}

bool member_fetch(const struct members *members, int64_t index, struct member_cursor *cursor,
                  struct blob *blob, cuimg_error *error) {
    const struct member *member = member_at(members, index);
    const struct member_place *place = &member->place;
    if (place->access == ACCESS_DIRECT) {
        uint64_t size;
        const int descriptor = open_again(members, &size, error);
        return descriptor >= 0 && blob_take(blob, descriptor, place->data, place->size, error);
    }
    if (place->access == ACCESS_IN_ORDER && members->unpacked)
        return blob_copy(members->unpacked, member->unpacked_at, place->size, &blob->sink, error);
    struct member_cursor own = {0};
    cursor = cursor && place->access == ACCESS_IN_ORDER ? cursor : &own;
    const bool ok = move_cursor(cursor, members, place, error) &&
                    archive_reader_copy(cursor->reader, place->size, true, &blob->sink, error);
    if (!ok || cursor == &own)
        member_cursor_close(cursor);
    return ok;
}

/* Not of the index, which depends on what a run leaves out. */
uint64_t member_stamp(const struct members *members, int64_t index) {
    const uint64_t place = member_at(members, index)->place.data;
    return members->settled ? digest_bytes(members->stamp, &place, sizeof place) | 1 : NO_STAMP;
}

bool member_digest(const struct members *members, int64_t index, uint64_t *digest,
                   cuimg_error *error) {
    *digest = member_at(members, index)->digest;
    if (member_at(members, index)->place.access == ACCESS_IN_ORDER)
        return true;
    struct blob blob = empty_blob();
    const bool ok =
        member_fetch(members, index, NULL, &blob, error) && blob_digest(&blob, digest, error);
    blob_free(&blob);
    return ok;
}
