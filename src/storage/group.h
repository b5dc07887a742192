/* The inside of a listing, which walk.c fills and listing.c reads. */
#pragma once

#include "storage/listing.h"

/* Files whose paths start alike: those of one directory or archive, or a run of named ones. */
struct group {
    char *prefix;       /* a directory or an archive, and a slash; NULL for named files */
    size_t root_length; /* how much of the prefix is the input that led here */
    bool listed;        /* they come from a list */
    struct selected files;
    struct listed_archive *archive; /* or NULL */
    cuimg_error *failure; /* set if the one name is that of something that could not be listed */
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
    int64_t count, passed_over;
    struct unpacked unpacked;
};

/* Once all groups are filled. */
bool listing_number_files(struct listing *listing, cuimg_error *error);
