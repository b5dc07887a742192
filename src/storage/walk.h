/* Lists the images under some files and directories. */
#pragma once

#include "core/memory.h"
#include "core/path.h"
#include "core/pool.h"

/* Costs each file its name and about a dozen bytes. */
struct listing;

/* A file that `inputs` names is always listed, and so is "-". A directory gives, in an order that
 * depends only on the names, the files below it that have an image's extension or signature, and
 * are not hidden. A missing input is listed like a file, and so is a directory that could not be
 * read. The directory `excluded`, unless NULL, is not entered from above. */
struct listing *list_images(char *const *inputs, int count, const char *excluded, struct pool *pool,
                            cuimg_error *error);

/* Hears, from any thread, that the walk has come across `count` more names. */
struct walk_watcher {
    void (*notice)(struct walk_watcher *watcher, int64_t count);
};

/* The inputs from `first_listed` on come from a list of paths, and keep their directories. */
struct listing *list_images_watched(char *const *inputs, int count, int first_listed,
                                    const char *excluded, struct walk_watcher *watcher,
                                    struct pool *pool, cuimg_error *error);

void listing_free(struct listing *listing);

int64_t listing_count(const struct listing *listing);
/* The files that are neither hidden nor images. */
int64_t listing_passed_over(const struct listing *listing);

/* Writes a file's path. Returns the end of it that lies below the input directory, or the last
 * component of a file that was named itself. For an input from a list, that end starts after the
 * last "." or ".." of its path, and never with a slash. */
const char *listing_path(const struct listing *listing, int64_t index, char path[PATH_MAX]);

/* Fails, with the cause, if the entry is a directory that could not be read. */
bool listing_readable(const struct listing *listing, int64_t index, cuimg_error *error);
