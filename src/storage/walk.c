#include "storage/walk.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "core/chunked_loop.h"
#include "storage/folder.h"
#include "storage/group.h"

struct walk {
    struct listing *listing;
    const struct walk_options *options;
    struct pool *pool;
    bool in_list;           /* the input being walked comes from a list */
    struct buffer archives; /* pointers to their groups, which are filled last */
    atomic_bool failed;
    cuimg_error *error; /* the first failure */
};

static void note_failure(struct walk *walk, const cuimg_error *error) {
    if (!atomic_exchange(&walk->failed, true))
        *walk->error = *error;
}

static void append_groups(struct group_list *list, struct group_list more) {
    if (!more.first)
        return;
    *(list->last ? &list->last->next : &list->first) = more.first;
    list->last = more.last;
}

static struct group *add_group(struct group_list *list, cuimg_error *error) {
    struct group *group = allocate_zeroed(1, sizeof *group, error);
    append_groups(list, (struct group_list){group, group});
    return group;
}

static char *join_prefix(const char *start, const char *name, cuimg_error *error) {
    const size_t size = strlen(start) + strlen(name) + sizeof "/";
    char *prefix = allocate(size, 1, error);
    if (prefix)
        snprintf(prefix, size, "%s%s%s", start, name, separator_after(name));
    return prefix;
}

/* An open directory above, so that the kernel need not follow a long path from its start each time.
 * One for every so many bytes keeps both the paths short and the descriptors few. */
struct anchor {
    int descriptor;
    size_t length; /* of the start of the path that it stands for */
};

enum { ANCHOR_SPACING = 128 };

static const struct anchor NO_ANCHOR = {AT_FDCWD, 0};

/* The subdirectories of one directory, which are walked in parallel. */
struct descent {
    struct walk *walk;
    const struct group *parent;
    struct anchor anchor;
    const struct names *names;
    struct group_list *lists;
};

static bool walk_directory(struct walk *walk, struct group_list *list, const struct group *parent,
                           struct anchor anchor, const char *name, cuimg_error *error);

static void descend(void *context, int64_t index, int slot) {
    const struct descent *descent = context;
    cuimg_error error;
    if (!descent->walk->failed &&
        !walk_directory(descent->walk, &descent->lists[index], descent->parent, descent->anchor,
                        name_at(descent->names, index), &error))
        note_failure(descent->walk, &error);
}

static bool walk_subdirectories(struct walk *walk, struct group_list *list, struct anchor anchor,
                                const struct names *names, cuimg_error *error) {
    const int64_t count = names_count(names);
    struct descent descent = {walk, list->last, anchor, names,
                              allocate_zeroed((size_t)count, sizeof(struct group_list), error)};
    if (!descent.lists)
        return false;
    const char *rest = descent.parent->prefix + anchor.length;
    const int nearer = count > 0 && strlen(rest) > ANCHOR_SPACING
                           ? openat(anchor.descriptor, rest, O_PATH | O_CLOEXEC)
                           : -1;
    if (nearer >= 0)
        descent.anchor = (struct anchor){nearer, anchor.length + strlen(rest)};
    pool_for(walk->pool, count, descend, &descent);
    if (nearer >= 0)
        close(nearer);
    for (int64_t i = 0; i < count; i++)
        append_groups(list, descent.lists[i]);
    free(descent.lists);
    return true;
}

/* Looks anew each time, since another shard may create the directory during the walk. */
static bool is_excluded(const struct walk *walk, int base, const char *path) {
    struct stat excluded, status;
    return walk->options->excluded && stat(walk->options->excluded, &excluded) == 0 &&
           fstatat(base, path, &status, 0) == 0 && same_file(&status, &excluded);
}

/* On entry, `error` says why it is. */
static bool list_unreadable(struct group *group, const struct group *parent, const char *name,
                            cuimg_error *error) {
    group->failure = allocate(1, sizeof *error, error);
    if (!group->failure)
        return false;
    *group->failure = *error;
    if (parent) {
        group->prefix[strlen(parent->prefix)] = '\0';
    } else {
        free(group->prefix);
        group->prefix = NULL;
    }
    selected_free(&group->files);
    return select_file(&group->files, name, false, error);
}

/* Leaves room for the slash after a directory. */
static bool check_lengths(const char *prefix, const struct names *names, cuimg_error *error) {
    const size_t prefix_length = strlen(prefix);
    for (int64_t i = 0; i < names_count(names); i++)
        if (prefix_length + strlen(name_at(names, i)) + sizeof "/" > PATH_MAX)
            return fail(error, CUIMG_ERROR_IO,
                        "cannot read: the paths in this directory are too long for the system");
    return true;
}

/* An archive that is written into the tree is no part of it. */
static bool drop_excluded_file(const struct walk *walk, struct group *group, cuimg_error *error) {
    const char *excluded = walk->options->excluded;
    const struct names *names = &group->files.names;
    if (!excluded || !archive_extension(excluded))
        return true;
    bool *marks = allocate((size_t)names_count(names), sizeof *marks, error);
    for (int64_t i = 0; marks && i < names_count(names); i++) {
        char path[PATH_MAX];
        stpcpy(stpcpy(path, group->prefix), name_at(names, i));
        marks[i] = strcmp(name_at(names, i), last_component(excluded)) == 0 &&
                   is_excluded(walk, AT_FDCWD, path);
    }
    const bool ok = marks && selected_drop(&group->files, marks, error);
    free(marks);
    return ok;
}

static bool walk_directory(struct walk *walk, struct group_list *list, const struct group *parent,
                           struct anchor anchor, const char *name, cuimg_error *error) {
    struct group *group =
        pool_check_interruption(walk->pool, error) ? add_group(list, error) : NULL;
    if (!group)
        return false;
    group->prefix = join_prefix(parent ? parent->prefix : "", name, error);
    if (!group->prefix)
        return false;
    group->listed = walk->in_list;
    const char *below = group->listed ? plain_end(group->prefix) : last_component(group->prefix);
    group->root_length = parent ? parent->root_length : (size_t)(below - group->prefix);
    const char *rest = group->prefix + anchor.length;
    if (parent && is_excluded(walk, anchor.descriptor, rest))
        return true;
    struct folder folder = {.selection = &walk->options->selection,
                            .prefix = group->prefix,
                            .root_length = group->root_length};
    bool ok = read_folder(&folder, anchor.descriptor, rest, walk->pool, error) &&
              check_lengths(group->prefix, &folder.files.names, error) &&
              check_lengths(group->prefix, &folder.directories, error);
    group->files = folder.files;
    ok = ok && drop_excluded_file(walk, group, error);
    if (ok)
        ok = walk_subdirectories(walk, list, anchor, &folder.directories, error);
    else if (error->status == CUIMG_ERROR_IO)
        ok = list_unreadable(group, parent, name, error);
    names_free(&folder.directories);
    return ok;
}

static const char *relative_end(const struct walk *walk, const char *path) {
    return walk->in_list ? plain_end(path) : last_component(path);
}

static bool add_archive(struct walk *walk, const char *path, cuimg_error *error) {
    struct group *group = add_group(&walk->listing->list, error);
    if (!group || !(group->prefix = join_prefix("", path, error)))
        return false;
    group->root_length = strlen(group->prefix);
    group->listed = walk->in_list;
    struct listed_archive *archive = group->archive =
        allocate_zeroed(1, sizeof *archive + strlen(path) + 1, error);
    if (!archive)
        return false;
    archive->members.path = memcpy(archive + 1, path, strlen(path));
    archive->members.unpacked = &walk->listing->unpacked;
    archive->members.unpack_all = walk->options->archives == ARCHIVES_IN_ANY_ORDER;
    archive->relative = relative_end(walk, archive->members.path);
    archive->repacked = walk->options->repack >= (walk->in_list ? REPACK_LISTED : REPACK_ALL);
    return buffer_append(&walk->archives, (void *)&group, sizeof(struct group *), error);
}

/* No result would stand for its output, which would then be missing or stale in silence. */
static bool check_not_empty(const struct group *group, cuimg_error *error) {
    return !group->archive->repacked || names_count(&group->files.names) > 0 ||
           fail(error, CUIMG_ERROR_IO, "the archive holds no file to take");
}

static void list_archive(void *context, int64_t index, int slot) {
    struct walk *walk = context;
    struct group *group = ((struct group **)walk->archives.data)[index];
    struct members *members = &group->archive->members;
    struct selection selection = walk->options->selection;
    selection.others |= group->archive->repacked;
    selection.pool = walk->pool;
    cuimg_error error;
    if (!walk->failed &&
        !(members_list(members, group->prefix, &selection, &group->files, &error) &&
          check_not_empty(group, &error)) &&
        (error.status == CUIMG_ERROR_MEMORY || error.status == CUIMG_ERROR_CANCELLED ||
         !list_unreadable(group, NULL, members->path, &error)))
        note_failure(walk, &error);
}

enum named_kind { NAMED_IMAGE, NAMED_OTHER, NAMED_DIRECTORY, NAMED_ARCHIVE };

struct named_inputs {
    const struct walk_options *options;
    char *const *paths;
    uint8_t *kinds;
};

static enum named_kind kind_of_named(const struct walk_options *options, const char *path) {
    if (is_standard_stream(path))
        return NAMED_IMAGE;
    if (is_directory(path))
        return NAMED_DIRECTORY;
    if (archive_extension(path))
        return NAMED_ARCHIVE;
    return options->selection.others && is_other_file(path) ? NAMED_OTHER : NAMED_IMAGE;
}

static void examine_named(void *context, int64_t index) {
    const struct named_inputs *inputs = context;
    inputs->kinds[index] = (uint8_t)kind_of_named(inputs->options, inputs->paths[index]);
}

static bool list_named(struct walk *walk, const char *path, enum named_kind kind,
                       cuimg_error *error) {
    struct group_list *list = &walk->listing->list;
    if (strlen(path) >= PATH_MAX)
        return fail(error, CUIMG_ERROR_USAGE, "%.200s...: a path has over %d bytes", path,
                    PATH_MAX - 1);
    const size_t root_length = (size_t)(relative_end(walk, path) - path);
    const bool has_name = path[root_length] && path[root_length] != '.';
    if (has_name && is_left_out(&walk->options->selection, "", root_length, path))
        return true;
    if (kind == NAMED_DIRECTORY)
        return walk_directory(walk, list, NULL, NO_ANCHOR, path, error);
    if (kind == NAMED_ARCHIVE)
        return add_archive(walk, path, error);
    struct group *group = list->last;
    if (!group || group->prefix || group->failure || group->listed != walk->in_list)
        group = add_group(list, error);
    if (!group)
        return false;
    group->listed = walk->in_list;
    return select_file(&group->files, path, kind == NAMED_OTHER, error);
}

static bool walk_inputs(struct walk *walk, char *const *paths, int count, cuimg_error *error) {
    const struct walk_options *options = walk->options;
    struct named_inputs inputs = {options, paths, allocate((size_t)count, 1, error)};
    if (!inputs.kinds)
        return false;
    notice_names(&options->selection, count);
    pool_for_chunked(walk->pool, count, examine_named, &inputs);
    bool ok = true;
    for (int i = 0; ok && i < count; i++) {
        walk->in_list = i >= count - options->listed_count;
        ok = list_named(walk, paths[i], inputs.kinds[i], error);
    }
    free(inputs.kinds);
    /* Archives that are unpacked whole would only wait for each other. */
    if (ok)
        pool_for(options->archives == ARCHIVES_IN_ANY_ORDER ? NULL : walk->pool,
                 (int64_t)(walk->archives.size / sizeof(struct group *)), list_archive, walk);
    buffer_free(&walk->archives);
    return ok;
}

struct listing *list_inputs(char *const *inputs, int count, const struct walk_options *options,
                            struct pool *pool, cuimg_error *error) {
    struct listing *listing = allocate_zeroed(1, sizeof *listing, error);
    if (!listing)
        return NULL;
    listing->unpacked = (struct unpacked){empty_blob(), PTHREAD_MUTEX_INITIALIZER};
    struct walk walk = {listing, options, pool, .error = error};
    cuimg_error cause;
    if (!walk_inputs(&walk, inputs, count, &cause) || !listing_number_files(listing, &cause))
        note_failure(&walk, &cause);
    if (!walk.failed)
        return listing;
    listing_free(listing);
    return NULL;
}
