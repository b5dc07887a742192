/* The files that a walk has found, in directories and in archives, numbered from 0. */
#pragma once

#include "core/path.h"
#include "storage/archive/members.h"

/* Costs each file its name and about a dozen bytes, and each member of an archive 50 more. */
struct listing;

void listing_free(struct listing *listing);

/* Takes out each entry for which `marks` is true, none of which is a member. */
bool listing_drop(struct listing *listing, const bool *marks, cuimg_error *error);

int64_t listing_count(const struct listing *listing);
/* The files that are neither hidden nor excluded, and yet were not taken. */
int64_t listing_passed_over(const struct listing *listing);

/* Writes a file's path, which for a member goes through its archive as if that were a directory.
 * Returns the end of it that lies below the input, or the last component of a file that was named
 * itself. For an input from a list, that end starts after the last "." or ".." of its path, and
 * never with a slash. */
const char *listing_path(const struct listing *listing, int64_t index, char path[PATH_MAX]);

/* Fails, with the cause, if the entry is a directory or an archive that could not be read. */
bool listing_readable(const struct listing *listing, int64_t index, cuimg_error *error);

/* Whether it was taken without being an image. */
bool listing_is_other(const struct listing *listing, int64_t index);

struct listed_archive {
    struct members members;
    int64_t first, end;   /* its members' indices */
    const char *relative; /* the end of its path, as for a file */
    bool repacked;        /* it is to become an archive of its own */
};

/* The archive that it is a member of, or NULL. */
const struct listed_archive *listing_archive(const struct listing *listing, int64_t index);

static inline bool listing_is_member(const struct listing *listing, int64_t index) {
    return listing_archive(listing, index);
}

/* Whether it is a member that only a cursor can fetch in good time. */
bool listing_is_in_order(const struct listing *listing, int64_t index);

/* As member_fetch(), but of a regular file too. The stamp may be NO_STAMP. */
bool listing_fetch(const struct listing *listing, int64_t index, struct member_cursor *cursor,
                   struct blob *blob, uint64_t *stamp, cuimg_error *error);

/* As input_open(). The first is for a member that has been fetched already. */
bool listing_open_fetched(const struct listing *listing, int64_t index, struct blob *fetched,
                          struct input *input, struct buffer *buffer, cuimg_error *error);
bool listing_open_member(const struct listing *listing, int64_t index, struct input *input,
                         struct buffer *buffer, cuimg_error *error);
