#include "storage/walk.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "core/chunked_loop.h"
#include "storage/folder.h"

/* Files whose paths start alike: those of one directory, or a run of named ones. */
struct group {
    char *prefix;       /* a directory and its slash; NULL for named files */
    size_t root_length; /* how much of the prefix is the input that led here */
    bool listed;        /* of named files: they come from a list */
    struct names names;
    cuimg_error *failure; /* set if the one name is that of a directory that could not be read */
    int64_t first;        /* index in the listing */
    struct group *next;
};

/* Groups in the order of the listing. */
struct group_list {
    struct group *first, *last;
};

struct listing {
    struct group_list list;
    struct buffer filled; /* pointers to the groups that have files, for finding an index */
    int64_t count;
    atomic_int_fast64_t passed_over;
};

struct walk {
    struct listing *listing;
    struct walk_watcher *watcher;
    struct pool *pool;
    const char *excluded;
    bool in_list; /* the input being walked comes from a list */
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
        snprintf(prefix, size, "%s%s%s", start, name, *last_component(name) ? "/" : "");
    return prefix;
}

/* The longest end of a path that stays inside whatever directory it is joined to. */
static const char *plain_end(const char *path) {
    const char *end = path;
    for (const char *slash; (slash = strchr(path, '/')); path = slash + 1)
        if (strncmp(path, "..", (size_t)(slash - path)) == 0)
            end = slash + 1;
    return end;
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
    if (!walk_directory(descent->walk, &descent->lists[index], descent->parent, descent->anchor,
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
    return walk->excluded && stat(walk->excluded, &excluded) == 0 &&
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
    names_free(&group->names);
    return names_add(&group->names, name, error);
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

static bool walk_directory(struct walk *walk, struct group_list *list, const struct group *parent,
                           struct anchor anchor, const char *name, cuimg_error *error) {
    struct group *group = add_group(list, error);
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
    struct folder folder;
    bool ok = read_folder(&folder, anchor.descriptor, rest, walk->watcher, walk->pool, error) &&
              check_lengths(group->prefix, &folder.images, error) &&
              check_lengths(group->prefix, &folder.directories, error);
    group->names = folder.images;
    walk->listing->passed_over += folder.passed_over;
    if (ok)
        ok = walk_subdirectories(walk, list, anchor, &folder.directories, error);
    else if (error->status == CUIMG_ERROR_IO)
        ok = list_unreadable(group, parent, name, error);
    names_free(&folder.directories);
    return ok;
}

struct named_inputs {
    char *const *paths;
    bool *is_directory;
};

static void examine_named(void *context, int64_t index) {
    const struct named_inputs *inputs = context;
    const char *path = inputs->paths[index];
    inputs->is_directory[index] = !is_standard_stream(path) && is_directory(path);
}

static bool list_named_file(struct group_list *list, const char *path, bool listed,
                            cuimg_error *error) {
    if (strlen(path) >= PATH_MAX)
        return fail(error, CUIMG_ERROR_USAGE, "%.200s...: a path has over %d bytes", path,
                    PATH_MAX - 1);
    struct group *group = list->last;
    if (!group || group->prefix || group->failure || group->listed != listed)
        group = add_group(list, error);
    if (!group)
        return false;
    group->listed = listed;
    return names_add(&group->names, path, error);
}

static bool walk_inputs(struct walk *walk, char *const *paths, int count, int first_listed,
                        cuimg_error *error) {
    struct named_inputs inputs = {paths, allocate((size_t)count, sizeof(bool), error)};
    if (!inputs.is_directory)
        return false;
    if (walk->watcher)
        walk->watcher->notice(walk->watcher, count);
    pool_for_chunked(walk->pool, count, examine_named, &inputs);
    struct group_list *list = &walk->listing->list;
    bool ok = true;
    for (int i = 0; ok && i < count; i++) {
        walk->in_list = i >= first_listed;
        ok = inputs.is_directory[i] ? walk_directory(walk, list, NULL, NO_ANCHOR, paths[i], error)
                                    : list_named_file(list, paths[i], walk->in_list, error);
    }
    free(inputs.is_directory);
    return ok;
}

static bool number_files(struct listing *listing, cuimg_error *error) {
    for (struct group *group = listing->list.first; group; group = group->next) {
        group->first = listing->count;
        listing->count += names_count(&group->names);
        if (listing->count > group->first &&
            !buffer_append(&listing->filled, (void *)&group, sizeof(struct group *), error))
            return false;
    }
    return true;
}

struct listing *list_images_watched(char *const *inputs, int count, int first_listed,
                                    const char *excluded, struct walk_watcher *watcher,
                                    struct pool *pool, cuimg_error *error) {
    struct listing *listing = allocate_zeroed(1, sizeof *listing, error);
    if (!listing)
        return NULL;
    struct walk walk = {listing, watcher, pool, excluded, .error = error};
    cuimg_error cause;
    if (!walk_inputs(&walk, inputs, count, first_listed, &cause) || !number_files(listing, &cause))
        note_failure(&walk, &cause);
    if (!walk.failed)
        return listing;
    listing_free(listing);
    return NULL;
}

struct listing *list_images(char *const *inputs, int count, const char *excluded, struct pool *pool,
                            cuimg_error *error) {
    return list_images_watched(inputs, count, count, excluded, NULL, pool, error);
}

void listing_free(struct listing *listing) {
    if (!listing)
        return;
    for (struct group *group = listing->list.first, *next; group; group = next) {
        next = group->next;
        names_free(&group->names);
        free(group->prefix);
        free(group->failure);
        free(group);
    }
    buffer_free(&listing->filled);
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
           name_at(&group->names, index - group->first));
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
