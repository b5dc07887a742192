/* Any bytes list as an archive or fail. Every name stays inside a directory, and a member is the
 * same bytes however it is reached. */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/path.h"
#include "storage/archive/members.h"
#include "storage/system.h"
#include "tests/fuzz/round_trip.h"

enum { MOST_FETCHED = 8 };

static void check_member(const struct members *members, int64_t index,
                         struct member_cursor *cursor) {
    struct blob blob = empty_blob();
    cuimg_error error;
    uint64_t fetched, listed;
    if (member_fetch(members, index, cursor, &blob, &error)) {
        require(blob_digest(&blob, &fetched, &error));
        require(member_digest(members, index, &listed, &error) && listed == fetched);
    }
    blob_free(&blob);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const int descriptor = memfd_create("archive", MFD_CLOEXEC);
    require(descriptor >= 0 && write_fully(descriptor, (struct bytes){data, size}));
    char path[DESCRIPTOR_PATH_BYTES];
    struct unpacked unpacked = {empty_blob(), PTHREAD_MUTEX_INITIALIZER};
    struct members members = {.path = descriptor_path(descriptor, path),
                              .unpacked = &unpacked,
                              .unpack_all = size % 3 == 0};
    const struct selection selection = {(const char *[]){"*/x?"}, 1, .others = true};
    struct selected files = {0};
    struct member_cursor cursor = {0};
    cuimg_error error;
    const bool listed = members_list(&members, "a.tar/", &selection, &files, &error);
    for (int64_t i = 0; listed && i < names_count(&files.names); i++) {
        const char *name = name_at(&files.names, i);
        require(*name && *name != '/' && *name != '.' && !strstr(name, "/."));
        if (i < MOST_FETCHED)
            check_member(&members, i, &cursor);
    }
    member_cursor_close(&cursor);
    selected_free(&files);
    members_free(&members);
    blob_free(&unpacked.blob);
    close(descriptor);
    return 0;
}
