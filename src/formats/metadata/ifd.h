/* Bounded access to the image file directories (IFDs), in memory, that EXIF and MPF are made of. */
#pragma once

#include "core/memory.h"

enum {
    IFD_HEADER_BYTES = 8,
    IFD_COUNT_BYTES = 2,  /* a directory starts with its number of entries, */
    IFD_ENTRY_BYTES = 12, /* which follow, */
    IFD_OFFSET_BYTES = 4, /* and ends with the offset of the next directory */
};

enum ifd_type {
    IFD_ASCII = 2,
    IFD_SHORT = 3,
    IFD_LONG = 4,
    IFD_RATIONAL = 5,
    IFD_DIRECTORY = 13,
    IFD_UTF8 = 129, /* added by EXIF 3.0 */
};

struct ifd_tree {
    struct bytes bytes;
    bool big_endian;
    size_t first_directory;
};

struct ifd_entry {
    uint32_t tag;
    enum ifd_type type;
    size_t offset, size; /* of its value, which lies within the entry if it is short */
};

/* False without a TIFF header. */
bool ifd_open(struct ifd_tree *tiff, struct bytes bytes);

/* As far as they lie within the bytes. */
int ifd_entry_count(const struct ifd_tree *tiff, size_t directory);
size_t ifd_entry_offset(size_t directory, int index);

/* False for an entry of unknown type, or whose value lies outside the bytes. */
bool ifd_entry(const struct ifd_tree *tiff, size_t directory, int index, struct ifd_entry *entry);

/* Whether the entry's value is one unsigned integer or fraction. */
bool ifd_is_number(const struct ifd_entry *entry);
/* That number; else 0. */
double ifd_number(const struct ifd_tree *tiff, const struct ifd_entry *entry);

/* Of an entry for which ifd_entry() was true. */
struct bytes ifd_value(const struct ifd_tree *tiff, const struct ifd_entry *entry);

/* The first sound entry with this tag, or its value, which is empty if there is none. */
bool ifd_find(const struct ifd_tree *tiff, size_t directory, uint32_t tag, struct ifd_entry *entry);
struct bytes ifd_find_value(const struct ifd_tree *tiff, size_t directory, uint32_t tag);

/* The number in the entry with this tag; `absent` if there is none. */
double ifd_find_number(const struct ifd_tree *tiff, size_t directory, uint32_t tag, double absent);
/* The directory that the entry with this tag points to; else 0, where there are no entries. */
size_t ifd_find_directory(const struct ifd_tree *tiff, size_t directory, uint32_t tag);
