/* Lists the members of an archive. */
#include <string.h>

#include "core/path.h"
#include "formats/format.h"
#include "storage/archive/member.h"
#include "storage/system.h"

/* What a member holds, under whichever name. */
struct content {
    struct member member;
    bool is_file, has_signature;
};

struct scan {
    struct members *members;
    const char *prefix;
    const struct selection *selection;
    struct selected *files;
    struct archive_reader *reader;
    struct memory_sink start; /* what has been read of the present member */
    struct names targets;     /* of the hard links */
    struct content *linked;   /* for each of those, in the second pass */
};

static bool read_through(struct scan *scan, struct member *member, struct sink *copy,
                         cuimg_error *error) {
    struct digest_sink sink = digest_sink(copy);
    const struct bytes start = buffer_bytes(&scan->start.buffer);
    const bool ok =
        sink_write(&sink.sink, start.data, start.size, error) &&
        archive_reader_copy(scan->reader, member->place.size - start.size, true, &sink.sink, error);
    member->digest = sink.digest;
    return ok;
}

static bool unpack(struct scan *scan, struct member *member, cuimg_error *error) {
    struct unpacked *unpacked = scan->members->unpacked;
    pthread_mutex_lock(&unpacked->lock);
    member->unpacked_at = blob_size(&unpacked->blob);
    const bool ok = read_through(scan, member, &unpacked->blob.sink, error);
    pthread_mutex_unlock(&unpacked->lock);
    return ok;
}

static bool read_signature(struct scan *scan, struct content *content, cuimg_error *error) {
    const uint64_t size = (uint64_t)min64((int64_t)content->member.place.size, SIGNATURE_BYTES);
    if (!archive_reader_copy(scan->reader, size, false, &scan->start.sink, error))
        return false;
    content->has_signature = size > 0 && has_image_signature(buffer_bytes(&scan->start.buffer));
    return true;
}

static bool is_wanted(const struct scan *scan, const char *name) {
    return *name && *name != '.' && !strstr(name, "/.") &&
           !is_left_out(scan->selection, scan->prefix, strlen(scan->prefix), name);
}

static bool is_image(const char *name, const struct content *content) {
    return content->has_signature || has_image_extension(name);
}

static bool is_taken(const struct scan *scan, const char *name, const struct content *content) {
    return content->is_file && (scan->selection->others || is_image(name, content));
}

static struct content *find_linked(const struct scan *scan, const char *name) {
    const int64_t i = names_find(&scan->targets, name);
    const bool found = i < names_count(&scan->targets) && !strcmp(name_at(&scan->targets, i), name);
    return found ? &scan->linked[i] : NULL;
}

static bool read_content(struct scan *scan, const char *name, bool is_linked,
                         struct content *content, cuimg_error *error) {
    struct member *member = &content->member;
    scan->start.buffer.size = 0;
    if ((is_linked || !has_image_extension(name)) && !read_signature(scan, content, error))
        return false;
    if (member->place.access != ACCESS_IN_ORDER || !(is_linked || is_taken(scan, name, content)))
        return true;
    return is_linked || scan->members->unpack_all ? unpack(scan, member, error)
                                                  : read_through(scan, member, NULL, error);
}

/* `target` is NULL unless the member is a hard link. */
static bool consider(struct scan *scan, const struct member_header *header, const char *name,
                     const char *target, cuimg_error *error) {
    const bool wanted = !header->is_directory && is_wanted(scan, name);
    struct content *linked = find_linked(scan, name);
    const struct content *original = target ? find_linked(scan, target) : NULL;
    struct content content = {.member = {header->place, .unpacked_at = NOT_UNPACKED},
                              .is_file = header->is_file};
    if (original) {
        content = *original;
        if (!archive_reader_count(scan->reader, content.member.place.size, error))
            return false;
    } else if (content.is_file && (wanted || linked) &&
               !read_content(scan, name, linked, &content, error)) {
        return false;
    }
    if (linked)
        *linked = content;
    if (!wanted || !is_taken(scan, name, &content)) {
        scan->files->passed_over += wanted;
        return true;
    }
    return select_file(scan->files, name, !is_image(name, &content), error) &&
           buffer_append(&scan->members->list, &content.member, sizeof content.member, error);
}

static const char *plain_name(const struct scan *scan, const char *name, char path[PATH_MAX],
                              cuimg_error *error) {
    if (strlen(scan->prefix) + strlen(name) >= PATH_MAX) {
        error_set(error, CUIMG_ERROR_LIMIT, "a member's name is too long for a path");
        return NULL;
    }
    stpcpy(path, name);
    return plain_end(squeeze_slashes(path));
}

static bool scan_member(struct scan *scan, const struct member_header *header, cuimg_error *error) {
    char path[PATH_MAX], target_path[PATH_MAX];
    const char *name = plain_name(scan, header->name, path, error), *target = NULL;
    if (!name ||
        (header->hard_link && !(target = plain_name(scan, header->hard_link, target_path, error))))
        return false;
    /* tar stores a file that it is given twice as a link to itself. */
    if (target && strcmp(name, target) == 0)
        return true;
    if (scan->linked || (!target && names_count(&scan->targets) == 0))
        return consider(scan, header, name, target, error);
    return !target || names_add(&scan->targets, target, error);
}

/* Takes the descriptor. */
static bool scan_archive(struct scan *scan, int descriptor, uint64_t size, cuimg_error *error) {
    const struct names *names = &scan->files->names;
    scan->reader = archive_reader_open(descriptor, size, PASS_OVER_ALL, 0, error);
    bool ok = scan->reader;
    for (struct member_header header;
         ok && (ok = archive_reader_next(scan->reader, &header, error)) && header.name;) {
        const int64_t before = names_count(names);
        ok = pool_check_interruption(scan->selection->pool, error) &&
             scan_member(scan, &header, error);
        if (names_count(names) / NAMES_PER_NOTICE > before / NAMES_PER_NOTICE)
            notice_names(scan->selection, NAMES_PER_NOTICE);
    }
    archive_reader_close(scan->reader);
    return ok;
}

/* Nothing in a member tells that a link will name it, so the first pass only gathers the targets.
 */
static bool scan_with_links(struct scan *scan, cuimg_error *error) {
    selected_free(scan->files);
    scan->files->passed_over = 0;
    scan->members->list.size = 0;
    names_sort(&scan->targets);
    scan->linked =
        allocate_zeroed((size_t)names_count(&scan->targets), sizeof *scan->linked, error);
    uint64_t size;
    const int descriptor = scan->linked ? members_reopen(scan->members, &size, error) : -1;
    return descriptor >= 0 && scan_archive(scan, descriptor, size, error);
}

bool members_list(struct members *members, const char *prefix, const struct selection *selection,
                  struct selected *files, cuimg_error *error) {
    struct stat status;
    const int descriptor = open_regular_file(members->path, &status, error);
    if (descriptor < 0)
        return false;
    members->stamp = stamp_of(&status);
    members->settled = has_settled(status.st_ctim);
    struct scan scan = {members, prefix, selection, files, .start = memory_sink()};
    const bool ok = scan_archive(&scan, descriptor, (uint64_t)status.st_size, error) &&
                    (names_count(&scan.targets) == 0 || scan_with_links(&scan, error));
    buffer_free(&scan.start.buffer);
    names_free(&scan.targets);
    free(scan.linked);
    return ok;
}
