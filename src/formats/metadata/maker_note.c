#include "formats/metadata/maker_note.h"

#include "formats/bytes.h"
#include "formats/metadata/exif_tags.h"

enum { MAX_HEADER_BYTES = 20, MAX_POINTERS = 3 };

/* Tags whose value is or holds the offset of a preview, or of data after the picture. */
static const struct maker {
    const char *name;      /* that the note or the camera's make starts with */
    uint16_t subdirectory; /* the tag of the directory that has them; 0 for the note's own */
    uint16_t pointers[MAX_POINTERS];
} MAKERS[] = {
    {"Canon", 0, {0x0083, 0x00b6, 0x00d0}}, {"Nikon", 0, {0x0011}},
    {"AOC", 0, {0x0003, 0x0004}},           {"PENTAX", 0, {0x0003, 0x0004}},
    {"QVC", 0, {0x0003, 0x0004}},           {"Minolta", 0, {0x0088, 0x0089}},
    {"MINOLTA", 0, {0x0088, 0x0089}},       {"KONICA MINOLTA", 0, {0x0088, 0x0089}},
    {"OLYMP", 0x2020, {0x0101, 0x0102}},    {"OM SYSTEM", 0x2020, {0x0101, 0x0102}},
};

/* Offsets are from the EXIF's start, unless they are said to be the note's own. */
struct note {
    struct bytes exif;
    size_t start, end;
    bool big_endian;
    size_t base; /* from which the note's own offsets count */
    size_t safe_bytes;
    size_t allowance; /* of bytes to copy: values that overlap could take quadratic time */
    uint8_t *copy;
    size_t copy_end;
};

static struct ifd_tree view_of(const struct note *note) {
    return (struct ifd_tree){note->exif, note->big_endian, 0};
}

static bool within(const struct note *note, size_t offset, size_t size) {
    return offset >= note->start && offset + size <= note->end;
}

static struct ifd_entry entry_at(const struct note *note, size_t directory, int index) {
    const struct ifd_tree view = view_of(note);
    struct ifd_entry entry;
    ifd_entry(&view, directory, index, &entry);
    if (entry.size > IFD_OFFSET_BYTES)
        entry.offset += note->base;
    return entry;
}

/* 0 unless there is a directory here, within the note and with TIFF's types. */
static int count_entries(const struct note *note, size_t directory) {
    if (!within(note, directory, IFD_COUNT_BYTES))
        return 0;
    const int count =
        (int)load_integer(note->exif.data + directory, IFD_COUNT_BYTES, note->big_endian);
    if (ifd_entry_offset(directory, count) > note->end)
        return 0;
    for (int i = 0; i < count; i++) {
        const int type = entry_at(note, directory, i).type;
        if (type > TIFF_IFD || (i == 0 && type == 0))
            return 0;
    }
    return count;
}

/* Headers differ in length, and the byte order need not be the EXIF's. 0 if there is none. */
static size_t find_directory(struct note *note) {
    for (size_t header = 0; header <= MAX_HEADER_BYTES; header += 2)
        for (int order = 0; order < 2; order++) {
            if (count_entries(note, note->start + header) > 0)
                return note->start + header;
            note->big_endian = !note->big_endian;
        }
    return 0;
}

/* Makers count from the EXIF's start, the note's, or a TIFF header of the note's own. The right one
 * puts the most values between the directory and the note's end. */
static size_t find_base(struct note note, size_t directory) {
    const size_t bases[] = {0, note.start, directory - IFD_HEADER_BYTES};
    const int count = count_entries(&note, directory);
    note.start = ifd_entry_offset(directory, count);
    size_t best = 0;
    int most = 0;
    for (size_t i = 0; i < COUNT_OF(bases); i++) {
        note.base = bases[i];
        int inside = 0;
        for (int j = 0; j < count; j++) {
            const struct ifd_entry entry = entry_at(&note, directory, j);
            inside += within(&note, entry.offset, entry.size);
        }
        if (inside > most) {
            best = bases[i];
            most = inside;
        }
    }
    return best;
}

static bool is_pointer(const struct note *note, const struct ifd_entry *entry,
                       const struct maker *maker) {
    const struct ifd_tree view = view_of(note);
    for (int i = 0; maker && i < MAX_POINTERS && maker->pointers[i]; i++)
        if (entry->tag == maker->pointers[i])
            return !ifd_is_number(entry) || entry->size > IFD_OFFSET_BYTES ||
                   ifd_number(&view, entry) != 0;
    return false;
}

static bool keep_value(struct note *note, const struct ifd_entry *entry) {
    const size_t end = entry->offset + entry->size;
    if (within(note, entry->offset, entry->size))
        return true;
    if (end > note->safe_bytes || entry->size > note->allowance)
        return false;
    note->allowance -= entry->size;
    /* What overlaps the note is there already, and may have been pruned. */
    for (size_t at = entry->offset; at < end; at++)
        if (!within(note, at, 1))
            note->copy[at] = note->exif.data[at];
    note->copy_end = end > note->copy_end ? end : note->copy_end;
    return true;
}

static void prune(struct note *note, size_t directory, const struct maker *maker) {
    const int count = count_entries(note, directory);
    int kept = 0;
    for (int i = 0; i < count; i++) {
        const struct ifd_entry entry = entry_at(note, directory, i);
        if (!is_pointer(note, &entry, maker) && keep_value(note, &entry))
            memcpy(note->copy + ifd_entry_offset(directory, kept++),
                   note->exif.data + ifd_entry_offset(directory, i), IFD_ENTRY_BYTES);
    }
    if (kept == count)
        return;
    store_integer(note->copy + directory, (uint64_t)kept, IFD_COUNT_BYTES, note->big_endian);
    memset(note->copy + ifd_entry_offset(directory, kept), 0,
           (size_t)(count - kept) * IFD_ENTRY_BYTES);
}

static void prune_subdirectory(struct note *note, size_t directory, const struct maker *maker) {
    const struct ifd_tree view = view_of(note);
    const int count = count_entries(note, directory);
    for (int i = 0; i < count; i++) {
        const struct ifd_entry entry = entry_at(note, directory, i);
        if (entry.tag != maker->subdirectory)
            continue;
        /* It is the entry's value, or that is its offset. */
        const bool is_value = entry.size > IFD_OFFSET_BYTES;
        prune(note, is_value ? entry.offset : note->base + (size_t)ifd_number(&view, &entry),
              maker);
        return;
    }
}

static const struct maker *find_maker(struct bytes note, struct bytes make) {
    for (size_t i = 0; i < COUNT_OF(MAKERS); i++)
        if (starts_with(note, text_bytes(MAKERS[i].name)) ||
            starts_with(make, text_bytes(MAKERS[i].name)))
            return &MAKERS[i];
    return NULL;
}

size_t copy_maker_note(uint8_t *to, const struct ifd_tree *exif, const struct ifd_entry *note,
                       size_t safe_bytes) {
    const struct bytes value = ifd_value(exif, note);
    struct note state = {.exif = exif->bytes,
                         .start = note->offset,
                         .end = note->offset + note->size,
                         .big_endian = exif->big_endian,
                         .safe_bytes = safe_bytes,
                         .allowance = exif->bytes.size,
                         .copy = to,
                         .copy_end = note->offset + note->size};
    memcpy(to + note->offset, value.data, value.size);
    const size_t directory = find_directory(&state);
    if (directory == 0)
        return state.copy_end;
    state.base = find_base(state, directory);
    const struct maker *maker =
        find_maker(value, ifd_find_value(exif, exif->first_directory, TAG_MAKE));
    const bool nested = maker && maker->subdirectory;
    prune(&state, directory, nested ? NULL : maker);
    if (nested)
        prune_subdirectory(&state, directory, maker);
    return state.copy_end;
}
