#include <math.h>

#include "formats/bytes.h"
#include "formats/metadata/exif.h"
#include "formats/metadata/exif_tags.h"
#include "formats/metadata/maker_note.h"
#include "formats/metadata/preview.h"

enum { MAX_DIRECTORIES = 4 }; /* the first, and EXIF's, GPS's and interoperability's */
enum { MAX_AREA_NUMBERS = 4 };

static const struct {
    enum exif_tag tag;
    enum grid_number number;
} GRID_TAGS[] = {
    {TAG_ORIENTATION, GRID_ORIENTATION},
    {TAG_IMAGE_WIDTH, GRID_WIDTH},
    {TAG_IMAGE_HEIGHT, GRID_HEIGHT},
    {TAG_PIXEL_X_DIMENSION, GRID_WIDTH},
    {TAG_PIXEL_Y_DIMENSION, GRID_HEIGHT},
    {TAG_X_RESOLUTION, GRID_X_RESOLUTION},
    {TAG_Y_RESOLUTION, GRID_Y_RESOLUTION},
    {TAG_FOCAL_PLANE_X_RESOLUTION, GRID_X_FOCAL_PLANE},
    {TAG_FOCAL_PLANE_Y_RESOLUTION, GRID_Y_FOCAL_PLANE},
};

/* What is kept is copied to the same offset of a blank. So a preview or a position is gone however
 * it was reached, and the offsets inside a maker note stay true. */
struct rewrite {
    struct ifd_tree old;
    const struct revision *revision;
    struct grid grid;    /* of the result */
    struct buffer fresh; /* its size ends with the last byte kept */
    size_t allowance;    /* of bytes to examine: values that overlap could take quadratic time */
    size_t note_offset;  /* of the maker note, if that is in place */
    size_t directories[MAX_DIRECTORIES];
    int directory_count;
};

static uint8_t *claim(struct rewrite *rewrite, size_t offset, size_t size) {
    if (offset + size > rewrite->fresh.size)
        rewrite->fresh.size = offset + size;
    return rewrite->fresh.data + offset;
}

static void store(struct rewrite *rewrite, size_t offset, uint64_t value, int size) {
    store_integer(claim(rewrite, offset, (size_t)size), value, size, rewrite->old.big_endian);
}

/* Replaces an entry's one number. False if its type cannot hold the new one. */
static bool store_number(struct rewrite *rewrite, const struct ifd_entry *entry, double number) {
    const bool fraction = entry->type == TIFF_RATIONAL;
    const int size = type_bytes(entry->type) / (fraction ? 2 : 1);
    const uint32_t denominator = fraction ? grid_denominator(number) : 1;
    const double numerator = round(number * denominator);
    if (!ifd_is_number(entry) || numerator < 1 || numerator >= ldexp(1, 8 * size))
        return false;
    store(rewrite, entry->offset, (uint64_t)numerator, size);
    if (fraction)
        store(rewrite, entry->offset + 4, denominator, 4);
    return true;
}

static bool store_area(struct rewrite *rewrite, const struct ifd_entry *entry) {
    const size_t count = entry->size / 2;
    if (entry->type != TIFF_SHORT || count < 2 || count > MAX_AREA_NUMBERS)
        return false;
    const uint8_t *old = ifd_value(&rewrite->old, entry).data;
    double numbers[MAX_AREA_NUMBERS] = {0};
    for (size_t i = 0; i < count; i++)
        numbers[i] = (double)load_integer(old + 2 * i, 2, rewrite->old.big_endian);
    if (!area_follow(numbers, (int)count, rewrite->revision->edit))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (numbers[i] > UINT16_MAX)
            return false;
        store(rewrite, entry->offset + 2 * i, (uint64_t)numbers[i], 2);
    }
    return true;
}

/* Puts the entry's value in its place, as the edit has it. False if it has to go. */
static bool store_value(struct rewrite *rewrite, const struct ifd_entry *entry) {
    if (entry->tag == TAG_MAKER_NOTE)
        return entry->offset == rewrite->note_offset;
    if ((entry->tag == TAG_SUBJECT_AREA || entry->tag == TAG_SUBJECT_LOCATION) &&
        !rewrite->revision->same_grid)
        return store_area(rewrite, entry);
    for (size_t i = 0; i < COUNT_OF(GRID_TAGS); i++) {
        const double number = rewrite->grid.numbers[GRID_TAGS[i].number];
        if (entry->tag == (int)GRID_TAGS[i].tag &&
            !grid_tag_stands(ifd_number(&rewrite->old, entry), number, rewrite->revision))
            return store_number(rewrite, entry, number);
    }
    const bool made_srgb = rewrite->revision->made_srgb;
    if (made_srgb && entry->tag == TAG_COLOUR_SPACE)
        return store_number(rewrite, entry, EXIF_SRGB);
    const struct bytes value = ifd_value(&rewrite->old, entry);
    if (holds_jpeg(value))
        return false;
    uint8_t *copy = memcpy(claim(rewrite, entry->offset, entry->size), value.data, value.size);
    if (made_srgb && entry->tag == TAG_INTEROPERABILITY_INDEX &&
        starts_with(value, LITERAL_BYTES(DCF_ADOBE_RGB)))
        memcpy(copy, DCF_SRGB, sizeof DCF_SRGB - 1);
    return true;
}

static bool describes_colours(enum exif_tag tag) {
    return tag == TAG_TRANSFER_FUNCTION || tag == TAG_WHITE_POINT || tag == TAG_PRIMARIES ||
           tag == TAG_ICC_PROFILE || tag == TAG_GAMMA;
}

/* Previews, and the kinds of metadata that exif_finish() gave places of their own. */
static bool is_left_out(enum exif_tag tag) {
    static const enum exif_tag tags[] = {TAG_STRIP_OFFSETS,  TAG_STRIP_BYTE_COUNTS,
                                         TAG_SUB_IFDS,       TAG_THUMBNAIL_OFFSET,
                                         TAG_THUMBNAIL_SIZE, TAG_XMP,
                                         TAG_IPTC,           TAG_PHOTOSHOP};
    for (size_t i = 0; i < COUNT_OF(tags); i++)
        if (tag == tags[i])
            return true;
    return false;
}

static bool queue_directory(struct rewrite *rewrite, size_t directory) {
    for (int i = 0; i < rewrite->directory_count; i++)
        if (rewrite->directories[i] == directory)
            return false;
    if (rewrite->directory_count == MAX_DIRECTORIES || !ifd_entry_count(&rewrite->old, directory))
        return false;
    rewrite->directories[rewrite->directory_count++] = directory;
    return true;
}

/* Copies entry `index` of the directory to its place `kept`, or returns false to leave it out. */
static bool keep_entry(struct rewrite *rewrite, size_t directory, int index, int kept) {
    struct ifd_entry entry;
    if (!ifd_entry(&rewrite->old, directory, index, &entry) || entry.size > rewrite->allowance)
        return false;
    rewrite->allowance -= entry.size;
    const enum exif_tag tag = entry.tag;
    if (is_left_out(tag) || (tag == TAG_GPS_IFD && rewrite->revision->strip_gps) ||
        (describes_colours(tag) && rewrite->revision->made_srgb))
        return false;
    if ((tag == TAG_EXIF_IFD || tag == TAG_GPS_IFD || tag == TAG_INTEROPERABILITY_IFD) &&
        !queue_directory(rewrite, (size_t)ifd_number(&rewrite->old, &entry)))
        return false;
    if (!store_value(rewrite, &entry))
        return false;
    /* A short value lies within its entry, so that is put together in its old place first. */
    const size_t from = ifd_entry_offset(directory, index);
    const size_t rest = IFD_ENTRY_BYTES - (entry.size > IFD_OFFSET_BYTES ? 0 : IFD_OFFSET_BYTES);
    memcpy(claim(rewrite, from, IFD_ENTRY_BYTES), rewrite->old.bytes.data + from, rest);
    memmove(rewrite->fresh.data + ifd_entry_offset(directory, kept), rewrite->fresh.data + from,
            IFD_ENTRY_BYTES);
    return true;
}

/* The directory that follows it, which is the thumbnail's, is cut off. */
static void rewrite_directory(struct rewrite *rewrite, size_t directory) {
    const int count = ifd_entry_count(&rewrite->old, directory);
    int kept = 0;
    for (int i = 0; i < count; i++)
        kept += keep_entry(rewrite, directory, i, kept);
    store(rewrite, directory, (uint64_t)kept, IFD_COUNT_BYTES);
    store(rewrite, ifd_entry_offset(directory, kept), 0, IFD_OFFSET_BYTES);
}

static struct grid find_grid(const struct ifd_tree *tiff, size_t exif_ifd) {
    struct grid grid = {0};
    for (size_t i = 0; i < COUNT_OF(GRID_TAGS); i++)
        grid.numbers[GRID_TAGS[i].number] =
            ifd_find_number(tiff, tiff->first_directory, GRID_TAGS[i].tag,
                            ifd_find_number(tiff, exif_ifd, GRID_TAGS[i].tag, 0));
    return grid;
}

/* Notes are private and often enciphered, so any from a camera that knew its position may. */
static bool may_hold_position(struct bytes note, const struct revision *revision) {
    return revision->had_position || contains(note, LITERAL_BYTES("GPS")) ||
           contains(note, LITERAL_BYTES("atitude"));
}

/* It goes first, so that nothing it brings along can overwrite an edit. */
static void place_note(struct rewrite *rewrite, size_t exif_ifd) {
    const struct ifd_tree *old = &rewrite->old;
    struct ifd_entry note;
    if (!ifd_find(old, exif_ifd, TAG_MAKER_NOTE, &note) &&
        !ifd_find(old, old->first_directory, TAG_MAKER_NOTE, &note))
        return;
    const struct revision *revision = rewrite->revision;
    const struct bytes value = ifd_value(old, &note);
    const bool has_preview = holds_jpeg(value);
    if (has_preview || (revision->strip_gps && may_hold_position(value, revision))) {
        warning_add(revision->warnings, "maker note left out", "the maker note %s, and is left out",
                    has_preview ? "holds a preview" : "may hold the position");
        return;
    }
    /* Bytes outside the note could be those of a preview, or of the position. */
    const size_t safe_bytes = revision->strip_gps ? 0 : bytes_before_jpeg(old->bytes);
    claim(rewrite, 0, copy_maker_note(rewrite->fresh.data, old, &note, safe_bytes));
    rewrite->note_offset = note.offset;
}

bool exif_follow(struct exif *exif, const struct revision *revision, cuimg_error *error) {
    struct buffer *data = &exif->data;
    struct rewrite rewrite = {.revision = revision, .allowance = 2 * data->size};
    struct ifd_tree *old = &rewrite.old;
    if (!ifd_open(old, buffer_bytes(data)) || !queue_directory(&rewrite, old->first_directory)) {
        buffer_free(data);
        return true;
    }
    const size_t exif_ifd = ifd_find_directory(old, old->first_directory, TAG_EXIF_IFD);
    rewrite.grid = grid_follow(find_grid(old, exif_ifd), revision->edit);
    /* The old data may end without the last directory's offset of the next. */
    rewrite.fresh.capacity = data->size + IFD_OFFSET_BYTES;
    rewrite.fresh.data = allocate_zeroed(rewrite.fresh.capacity, 1, error);
    if (!rewrite.fresh.data)
        return false;
    place_note(&rewrite, exif_ifd);
    memcpy(claim(&rewrite, 0, IFD_HEADER_BYTES), data->data, IFD_HEADER_BYTES);
    for (int i = 0; i < rewrite.directory_count; i++)
        rewrite_directory(&rewrite, rewrite.directories[i]);
    return replace_buffer(data, &rewrite.fresh, true);
}
