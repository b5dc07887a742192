/* Image file directories (IFDs): the entries that TIFF, EXIF and MPF are made of, and bounded
 * access to the last two, which lie in memory. */
#pragma once

#include <tiff.h>

#include "core/memory.h"

/* BigTIFF's are larger. */
enum {
    IFD_HEADER_BYTES = 8,
    IFD_COUNT_BYTES = 2,  /* a directory starts with its number of entries, */
    IFD_ENTRY_BYTES = 12, /* which follow, */
    IFD_OFFSET_BYTES = 4, /* and ends with the offset of the next directory */
};

/* An entry is a tag, a type, a count, and a value or its offset. The last two are as wide as an
 * offset. */
enum { ENTRY_TYPE = 2, ENTRY_COUNT = 4 };

enum { UTF8_TYPE = 129 }; /* added by EXIF 3.0 */

struct ifd_entry {
    int tag, type;
    uint64_t count;
    uint64_t offset, size; /* of its value, which lies within the entry if it is short */
    bool valid;            /* its type is known, and its value lies within the file */
};

/* 0 for an unknown type. */
int type_bytes(int type);

/* `bytes` are those at `offset` in the file. */
struct ifd_entry parse_ifd_entry(const uint8_t *bytes, uint64_t offset, uint64_t file_size,
                                 int offset_bytes, bool big_endian);

/* Whether the entry's value is one unsigned integer or fraction. */
bool ifd_is_number(const struct ifd_entry *entry);
/* That number, from the value's bytes; else 0. */
double parse_ifd_number(const struct ifd_entry *entry, const uint8_t *value, bool big_endian);

struct ifd_tree {
    struct bytes bytes;
    bool big_endian;
    size_t first_directory;
};

/* False without a TIFF header. */
bool ifd_open(struct ifd_tree *tiff, struct bytes bytes);

/* As far as they lie within the bytes. */
int ifd_entry_count(const struct ifd_tree *tiff, size_t directory);
size_t ifd_entry_offset(size_t directory, int index);

/* False for an entry of unknown type, or whose value lies outside the bytes. */
bool ifd_entry(const struct ifd_tree *tiff, size_t directory, int index, struct ifd_entry *entry);

/* Of an entry for which ifd_entry() was true. */
double ifd_number(const struct ifd_tree *tiff, const struct ifd_entry *entry);
struct bytes ifd_value(const struct ifd_tree *tiff, const struct ifd_entry *entry);

/* The first valid entry with this tag, or its value, which is empty if there is none. */
bool ifd_find(const struct ifd_tree *tiff, size_t directory, int tag, struct ifd_entry *entry);
struct bytes ifd_find_value(const struct ifd_tree *tiff, size_t directory, int tag);

/* The number in the entry with this tag; `absent` if there is none. */
double ifd_find_number(const struct ifd_tree *tiff, size_t directory, int tag, double absent);
/* The directory that the entry with this tag points to; else 0, where there are no entries. */
size_t ifd_find_directory(const struct ifd_tree *tiff, size_t directory, int tag);
