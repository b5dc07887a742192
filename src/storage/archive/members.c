#include "storage/archive/members.h"

#include <string.h>
#include <unistd.h>

#include "storage/archive/member.h"
#include "storage/system.h"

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

void members_free(struct members *members) {
    buffer_free(&members->list);
}

static const struct member *member_at(const struct members *members, int64_t index) {
    return (const struct member *)members->list.data + index;
}

bool member_is_in_order(const struct members *members, int64_t index) {
    const struct member *member = member_at(members, index);
    return member->place.access == ACCESS_IN_ORDER && member->unpacked_at == NOT_UNPACKED;
}

void member_cursor_close(struct member_cursor *cursor) {
    archive_reader_close(cursor->reader);
    *cursor = (struct member_cursor){0};
}

int members_reopen(const struct members *members, uint64_t *size, cuimg_error *error) {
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
        const int descriptor = members_reopen(members, &size, error);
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
        const int descriptor = members_reopen(members, &size, error);
        return descriptor >= 0 && blob_take(blob, descriptor, place->data, place->size, error);
    }
    if (member->unpacked_at != NOT_UNPACKED)
        return blob_copy(&members->unpacked->blob, member->unpacked_at, place->size, &blob->sink,
                         error);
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
