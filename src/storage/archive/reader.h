/* Reads a tar or a zip from one member to the next, through libarchive. */
#pragma once

#include "core/sink.h"

struct archive_reader;

enum archive_pass {
    PASS_OVER_ALL,  /* from the start, which for a zip is its directory */
    PASS_FROM_ENTRY /* of a zip, from the member that has its `data` there */
};

/* Takes the descriptor, of a file of `size` bytes, even if it fails. */
struct archive_reader *archive_reader_open(int descriptor, uint64_t size, enum archive_pass pass,
                                           uint64_t data, cuimg_error *error);
/* Takes NULL. */
void archive_reader_close(struct archive_reader *reader);

/* How a member's bytes can be reached again. */
enum member_access {
    ACCESS_DIRECT,   /* they lie in the file as they are */
    ACCESS_BY_ENTRY, /* with PASS_FROM_ENTRY */
    ACCESS_IN_ORDER  /* only by way of the members before */
};

struct member_place {
    uint64_t data; /* its offset, once the archive as a whole is decompressed */
    uint64_t size;
    enum member_access access;
};

struct member_header {
    const char *name;           /* until the next; NULL at the end of the archive */
    const char *hard_link;      /* the earlier member of which this is a second name; or NULL */
    bool is_file, is_directory; /* a link of either kind is neither */
    struct member_place place;
};

/* Fails where the archive is cut or damaged, or unpacks to more than its size can justify. */
bool archive_reader_next(struct archive_reader *reader, struct member_header *member,
                         cuimg_error *error);

/* Counts the bytes that a hard link stands for towards that limit. */
bool archive_reader_count(struct archive_reader *reader, uint64_t size, cuimg_error *error);

/* Passes on the next `size` bytes of the present member. With `is_rest`, they must be its last. */
bool archive_reader_copy(struct archive_reader *reader, uint64_t size, bool is_rest,
                         struct sink *to, cuimg_error *error);
