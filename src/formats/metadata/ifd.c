#include "formats/metadata/ifd.h"

#include "formats/bytes.h"

/* Within an entry. */
enum { TYPE_OFFSET = 2, COUNT_OFFSET = 4, VALUE_OFFSET = 8 };

static size_t load(const struct tiff *tiff, size_t offset, int size) {
    return load_integer(tiff->bytes.data + offset, size, tiff->big_endian);
}

bool tiff_open(struct tiff *tiff, struct bytes bytes) {
    *tiff = (struct tiff){bytes, starts_with(bytes, LITERAL_BYTES("MM\0*")), 0};
    if (bytes.size < TIFF_HEADER_BYTES ||
        !(tiff->big_endian || starts_with(bytes, LITERAL_BYTES("II*\0"))))
        return false;
    tiff->first_directory = load(tiff, TIFF_HEADER_BYTES - TIFF_OFFSET_BYTES, TIFF_OFFSET_BYTES);
    return true;
}

size_t tiff_entry_offset(size_t directory, int index) {
    return directory + TIFF_COUNT_BYTES + (size_t)index * TIFF_ENTRY_BYTES;
}

int tiff_entry_count(const struct tiff *tiff, size_t directory) {
    const size_t room =
        bytes_after(tiff->bytes, tiff_entry_offset(directory, 0)).size / TIFF_ENTRY_BYTES;
    if (directory < TIFF_HEADER_BYTES || room == 0)
        return 0;
    const size_t count = load(tiff, directory, TIFF_COUNT_BYTES);
    return (int)(count < room ? count : room);
}

static size_t item_bytes(enum tiff_type type) {
    static const uint8_t sizes[] = {0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4};
    return type < COUNT_OF(sizes) ? sizes[type] : type == TIFF_UTF8;
}

bool tiff_entry(const struct tiff *tiff, size_t directory, int index, struct tiff_entry *entry) {
    const size_t at = tiff_entry_offset(directory, index);
    entry->tag = (uint32_t)load(tiff, at, 2);
    entry->type = (enum tiff_type)load(tiff, at + TYPE_OFFSET, 2);
    entry->size = load(tiff, at + COUNT_OFFSET, 4) * item_bytes(entry->type);
    entry->offset = at + VALUE_OFFSET;
    if (entry->size > TIFF_OFFSET_BYTES)
        entry->offset = load(tiff, entry->offset, TIFF_OFFSET_BYTES);
    return item_bytes(entry->type) > 0 && entry->offset >= TIFF_HEADER_BYTES &&
           entry->size <= bytes_after(tiff->bytes, entry->offset).size;
}

bool tiff_is_number(const struct tiff_entry *entry) {
    return entry->size == item_bytes(entry->type) &&
           (entry->type == TIFF_SHORT || entry->type == TIFF_LONG || entry->type == TIFF_RATIONAL ||
            entry->type == TIFF_DIRECTORY);
}

double tiff_number(const struct tiff *tiff, const struct tiff_entry *entry) {
    if (!tiff_is_number(entry))
        return 0;
    if (entry->type != TIFF_RATIONAL)
        return (double)load(tiff, entry->offset, (int)entry->size);
    const size_t denominator = load(tiff, entry->offset + 4, 4);
    return denominator ? (double)load(tiff, entry->offset, 4) / (double)denominator : 0;
}

struct bytes tiff_value(const struct tiff *tiff, const struct tiff_entry *entry) {
    return (struct bytes){tiff->bytes.data + entry->offset, entry->size};
}

bool tiff_find(const struct tiff *tiff, size_t directory, uint32_t tag, struct tiff_entry *entry) {
    const int count = tiff_entry_count(tiff, directory);
    for (int i = 0; i < count; i++)
        if (load(tiff, tiff_entry_offset(directory, i), 2) == tag &&
            tiff_entry(tiff, directory, i, entry))
            return true;
    return false;
}

struct bytes tiff_find_value(const struct tiff *tiff, size_t directory, uint32_t tag) {
    struct tiff_entry entry;
    return tiff_find(tiff, directory, tag, &entry) ? tiff_value(tiff, &entry) : (struct bytes){0};
}

double tiff_find_number(const struct tiff *tiff, size_t directory, uint32_t tag, double absent) {
    struct tiff_entry entry;
    return tiff_find(tiff, directory, tag, &entry) ? tiff_number(tiff, &entry) : absent;
}

size_t tiff_find_directory(const struct tiff *tiff, size_t directory, uint32_t tag) {
    return (size_t)tiff_find_number(tiff, directory, tag, 0);
}
