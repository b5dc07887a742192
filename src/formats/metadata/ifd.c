#include "formats/metadata/ifd.h"

#include <float.h>

#include "formats/bytes.h"

int type_bytes(int type) {
    static const uint8_t sizes[] = {0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4, 0, 0, 8, 8, 8};
    return type < (int)COUNT_OF(sizes) ? sizes[type] : type == UTF8_TYPE;
}

struct ifd_entry parse_ifd_entry(const uint8_t *bytes, uint64_t offset, uint64_t file_size,
                                 int offset_bytes, bool big_endian) {
    const int value = ENTRY_COUNT + offset_bytes;
    struct ifd_entry entry = {.tag = (int)load_integer(bytes, 2, big_endian),
                              .type = (int)load_integer(bytes + ENTRY_TYPE, 2, big_endian),
                              .count = load_integer(bytes + ENTRY_COUNT, offset_bytes, big_endian),
                              .offset = offset + (uint64_t)value};
    if (type_bytes(entry.type) == 0 ||
        __builtin_mul_overflow(entry.count, type_bytes(entry.type), &entry.size))
        return entry;
    if (entry.size > (uint64_t)offset_bytes)
        entry.offset = load_integer(bytes + value, offset_bytes, big_endian);
    entry.valid = entry.offset <= file_size && entry.size <= file_size - entry.offset;
    return entry;
}

bool ifd_is_number(const struct ifd_entry *entry) {
    const int type = entry->type;
    return entry->count == 1 &&
           (type == TIFF_BYTE || type == TIFF_SHORT || type == TIFF_LONG || type == TIFF_LONG8 ||
            type == TIFF_RATIONAL || type == TIFF_IFD || type == TIFF_IFD8);
}

double parse_ifd_number(const struct ifd_entry *entry, const uint8_t *value, bool big_endian) {
    if (!ifd_is_number(entry))
        return 0;
    const bool fraction = entry->type == TIFF_RATIONAL;
    const int size = type_bytes(entry->type) / (fraction ? 2 : 1);
    const uint64_t numerator = load_integer(value, size, big_endian);
    const uint64_t denominator = fraction ? load_integer(value + size, size, big_endian) : 1;
    return denominator != 0 && numerator < UINT64_C(1) << DBL_MANT_DIG
               ? (double)numerator / (double)denominator
               : 0;
}

static size_t load(const struct ifd_tree *tiff, size_t offset, int size) {
    return load_integer(tiff->bytes.data + offset, size, tiff->big_endian);
}

bool ifd_open(struct ifd_tree *tiff, struct bytes bytes) {
    *tiff = (struct ifd_tree){bytes, starts_with(bytes, LITERAL_BYTES("MM\0*")), 0};
    if (bytes.size < IFD_HEADER_BYTES ||
        !(tiff->big_endian || starts_with(bytes, LITERAL_BYTES("II*\0"))))
        return false;
    tiff->first_directory = load(tiff, IFD_HEADER_BYTES - IFD_OFFSET_BYTES, IFD_OFFSET_BYTES);
    return true;
}

size_t ifd_entry_offset(size_t directory, int index) {
    return directory + IFD_COUNT_BYTES + (size_t)index * IFD_ENTRY_BYTES;
}

int ifd_entry_count(const struct ifd_tree *tiff, size_t directory) {
    const size_t room =
        bytes_after(tiff->bytes, ifd_entry_offset(directory, 0)).size / IFD_ENTRY_BYTES;
    if (directory < IFD_HEADER_BYTES || room == 0)
        return 0;
    const size_t count = load(tiff, directory, IFD_COUNT_BYTES);
    return (int)(count < room ? count : room);
}

bool ifd_entry(const struct ifd_tree *tiff, size_t directory, int index, struct ifd_entry *entry) {
    const size_t at = ifd_entry_offset(directory, index);
    *entry = parse_ifd_entry(tiff->bytes.data + at, at, tiff->bytes.size, IFD_OFFSET_BYTES,
                             tiff->big_endian);
    return entry->valid && entry->offset >= IFD_HEADER_BYTES;
}

double ifd_number(const struct ifd_tree *tiff, const struct ifd_entry *entry) {
    return parse_ifd_number(entry, ifd_value(tiff, entry).data, tiff->big_endian);
}

struct bytes ifd_value(const struct ifd_tree *tiff, const struct ifd_entry *entry) {
    return (struct bytes){tiff->bytes.data + entry->offset, entry->size};
}

bool ifd_find(const struct ifd_tree *tiff, size_t directory, int tag, struct ifd_entry *entry) {
    const int count = ifd_entry_count(tiff, directory);
    for (int i = 0; i < count; i++)
        if (load(tiff, ifd_entry_offset(directory, i), 2) == (size_t)tag &&
            ifd_entry(tiff, directory, i, entry))
            return true;
    return false;
}

struct bytes ifd_find_value(const struct ifd_tree *tiff, size_t directory, int tag) {
    struct ifd_entry entry;
    return ifd_find(tiff, directory, tag, &entry) ? ifd_value(tiff, &entry) : (struct bytes){0};
}

double ifd_find_number(const struct ifd_tree *tiff, size_t directory, int tag, double absent) {
    struct ifd_entry entry;
    return ifd_find(tiff, directory, tag, &entry) ? ifd_number(tiff, &entry) : absent;
}

size_t ifd_find_directory(const struct ifd_tree *tiff, size_t directory, int tag) {
    return (size_t)ifd_find_number(tiff, directory, tag, 0);
}
