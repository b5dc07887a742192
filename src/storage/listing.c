#include <string.h>

#include "storage/group.h"
#include "storage/system.h"

bool listing_number_files(struct listing *listing, cuimg_error *error) {
    for (struct group *group = listing->list.first; group; group = group->next) {
        group->first = listing->count;
        listing->count += names_count(&group->files.names);
        listing->passed_over += group->files.passed_over;
        if (group->archive) {
            group->archive->first = group->first;
            group->archive->end = listing->count;
        }
        if (listing->count > group->first &&
            !buffer_append(&listing->filled, (void *)&group, sizeof(struct group *), error))
            return false;
    }
    return true;
}

bool listing_drop(struct listing *listing, const bool *marks, cuimg_error *error) {
    for (struct group *group = listing->list.first; group; group = group->next)
        if (!selected_drop(&group->files, marks + group->first, error))
            return false;
    listing->count = listing->passed_over = 0;
    listing->filled.size = 0;
    return listing_number_files(listing, error);
}

void listing_free(struct listing *listing) {
    if (!listing)
        return;
    for (struct group *group = listing->list.first, *next; group; group = next) {
        next = group->next;
        selected_free(&group->files);
        if (group->archive)
            members_free(&group->archive->members);
        free(group->archive);
        free(group->prefix);
        free(group->failure);
        free(group);
    }
    buffer_free(&listing->filled);
    blob_free(&listing->unpacked.blob);
    free(listing);
}

int64_t listing_count(const struct listing *listing) {
    return listing->count;
}

int64_t listing_passed_over(const struct listing *listing) {
    return listing->passed_over;
}

static const struct group *group_of(const struct listing *listing, int64_t index) {
    struct group *const *groups = (struct group *const *)listing->filled.data;
    size_t low = 0, high = listing->filled.size / sizeof(struct group *) - 1;
    while (low < high) {
        const size_t middle = (low + high + 1) / 2;
        if (groups[middle]->first <= index)
            low = middle;
        else
            high = middle - 1;
    }
    return groups[low];
}

const char *listing_path(const struct listing *listing, int64_t index, char path[PATH_MAX]) {
    const struct group *group = group_of(listing, index);
    stpcpy(stpcpy(path, group->prefix ? group->prefix : ""),
           name_at(&group->files.names, index - group->first));
    if (group->prefix)
        return path + group->root_length;
    return group->listed ? plain_end(path) : last_component(path);
}

bool listing_readable(const struct listing *listing, int64_t index, cuimg_error *error) {
    const cuimg_error *failure = group_of(listing, index)->failure;
    if (failure)
        *error = *failure;
    return !failure;
}

bool listing_is_other(const struct listing *listing, int64_t index) {
    const struct group *group = group_of(listing, index);
    return group->files.is_other.data[index - group->first];
}

const struct listed_archive *listing_archive(const struct listing *listing, int64_t index) {
    const struct group *group = group_of(listing, index);
    return group->failure ? NULL : group->archive;
}

bool listing_is_in_order(const struct listing *listing, int64_t index) {
    const struct listed_archive *archive = listing_archive(listing, index);
    return archive && member_is_in_order(&archive->members, index - archive->first);
}

bool listing_fetch(const struct listing *listing, int64_t index, struct member_cursor *cursor,
                   struct blob *blob, uint64_t *stamp, cuimg_error *error) {
    const struct listed_archive *archive = listing_archive(listing, index);
    if (archive) {
        *stamp = member_stamp(&archive->members, index - archive->first);
        return member_fetch(&archive->members, index - archive->first, cursor, blob, error);
    }
    char path[PATH_MAX];
    struct stat status;
    listing_path(listing, index, path);
    const int descriptor = open_regular_file(path, &status, error);
    if (descriptor < 0)
        return false;
    *stamp = settled_stamp(&status);
    return blob_take(blob, descriptor, 0, (uint64_t)status.st_size, error);
}

bool listing_open_fetched(const struct listing *listing, int64_t index, struct blob *fetched,
                          struct input *input, struct buffer *buffer, cuimg_error *error) {
    const struct group *group = group_of(listing, index);
    if (!blob_open(fetched, input, buffer, error))
        return false;
    input->name = name_at(&group->files.names, index - group->first);
    return true;
}

bool listing_open_member(const struct listing *listing, int64_t index, struct input *input,
                         struct buffer *buffer, cuimg_error *error) {
    struct blob blob = empty_blob();
    uint64_t stamp;
    const bool ok = listing_fetch(listing, index, NULL, &blob, &stamp, error) &&
                    listing_open_fetched(listing, index, &blob, input, buffer, error);
    blob_free(&blob);
    return ok;
}
