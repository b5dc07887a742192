#include "formats/metadata/ifd.h"

#include "formats/bytes.h"

/* Within an entry. */
enum { TYPE_OFFSET = 2, COUNT_OFFSET = 4, VALUE_OFFSET = 8 };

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

static size_t item_bytes(enum ifd_type type) {
    static const uint8_t sizes[] = {0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4};
    return type < COUNT_OF(sizes) ? sizes[type] : type == IFD_UTF8;
}

bool ifd_entry(const struct ifd_tree *tiff, size_t directory, int index, struct ifd_entry *entry) {
    const size_t at = ifd_entry_offset(directory, index);
    entry->tag = (uint32_t)load(tiff, at, 2);
    entry->type = (enum ifd_type)load(tiff, at + TYPE_OFFSET, 2);
    entry->size = load(tiff, at + COUNT_OFFSET, 4) * item_bytes(entry->type);
    entry->offset = at + VALUE_OFFSET;
    if (entry->size > IFD_OFFSET_BYTES)
        entry->offset = load(tiff, entry->offset, IFD_OFFSET_BYTES);
    return item_bytes(entry->type) > 0 && entry->offset >= IFD_HEADER_BYTES &&
           entry->size <= bytes_after(tiff->bytes, entry->offset).size;
}

bool ifd_is_number(const struct ifd_entry *entry) {
    return entry->size == item_bytes(entry->type) &&
           (entry->type == IFD_SHORT || entry->type == IFD_LONG || entry->type == IFD_RATIONAL ||
            entry->type == IFD_DIRECTORY);
}

double ifd_number(const struct ifd_tree *tiff, const struct ifd_entry *entry) {
    if (!ifd_is_number(entry))
        return 0;
    if (entry->type != IFD_RATIONAL)
        return (double)load(tiff, entry->offset, (int)entry->size);
    const size_t denominator = load(tiff, entry->offset + 4, 4);
    return denominator ? (double)load(tiff, entry->offset, 4) / (double)denominator : 0;
}

struct bytes ifd_value(const struct ifd_tree *tiff, const struct ifd_entry *entry) {
    return (struct bytes){tiff->bytes.data + entry->offset, entry->size};
}

bool ifd_find(const struct ifd_tree *tiff, size_t directory, uint32_t tag,
              struct ifd_entry *entry) {
    const int count = ifd_entry_count(tiff, directory);
    for (int i = 0; i < count; i++)
        if (load(tiff, ifd_entry_offset(directory, i), 2) == tag &&
            ifd_entry(tiff, directory, i, entry))
            return true;
    return false;
}

struct bytes ifd_find_value(const struct ifd_tree *tiff, size_t directory, uint32_t tag) {
    struct ifd_entry entry;
    return ifd_find(tiff, directory, tag, &entry) ? ifd_value(tiff, &entry) : (struct bytes){0};
}

double ifd_find_number(const struct ifd_tree *tiff, size_t directory, uint32_t tag, double absent) {
    struct ifd_entry entry;
    return ifd_find(tiff, directory, tag, &entry) ? ifd_number(tiff, &entry) : absent;
}

size_t ifd_find_directory(const struct ifd_tree *tiff, size_t directory, uint32_t tag) {
    return (size_t)ifd_find_number(tiff, directory, tag, 0);
}
