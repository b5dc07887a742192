/* Bounded access to the TIFF structure that EXIF is stored in. */
#pragma once

#include "core/memory.h"

enum {
    TIFF_HEADER_BYTES = 8,
    TIFF_COUNT_BYTES = 2,  /* a directory starts with its number of entries, */
    TIFF_ENTRY_BYTES = 12, /* which follow, */
    TIFF_OFFSET_BYTES = 4, /* and ends with the offset of the next directory */
};

enum tiff_type {
    TIFF_ASCII = 2,
    TIFF_SHORT = 3,
    TIFF_LONG = 4,
    TIFF_RATIONAL = 5,
    TIFF_DIRECTORY = 13,
    TIFF_UTF8 = 129, /* added by EXIF 3.0 */
};

struct tiff {
    struct bytes bytes;
    bool big_endian;
    size_t first_directory;
};

struct tiff_entry {
    uint32_t tag;
    enum tiff_type type;
    size_t offset, size; /* of its value, which lies within the entry if it is short */
};

/* False without a TIFF header. */
bool tiff_open(struct tiff *tiff, struct bytes bytes);

/* As far as they lie within the bytes. */
int tiff_entry_count(const struct tiff *tiff, size_t directory);
size_t tiff_entry_offset(size_t directory, int index);

/* False for an entry of unknown type, or whose value lies outside the bytes. */
bool tiff_entry(const struct tiff *tiff, size_t directory, int index, struct tiff_entry *entry);

/* Whether the entry's value is one unsigned integer or fraction. */
bool tiff_is_number(const struct tiff_entry *entry);
/* That number; else 0. */
double tiff_number(const struct tiff *tiff, const struct tiff_entry *entry);

/* Of an entry for which tiff_entry() was true. */
struct bytes tiff_value(const struct tiff *tiff, const struct tiff_entry *entry);

/* The first sound entry with this tag, or its value, which is empty if there is none. */
bool tiff_find(const struct tiff *tiff, size_t directory, uint32_t tag, struct tiff_entry *entry);
struct bytes tiff_find_value(const struct tiff *tiff, size_t directory, uint32_t tag);

/* The number in the entry with this tag; `absent` if there is none. */
double tiff_find_number(const struct tiff *tiff, size_t directory, uint32_t tag, double absent);
/* The directory that the entry with this tag points to; else 0, where there are no entries. */
size_t tiff_find_directory(const struct tiff *tiff, size_t directory, uint32_t tag);
