#include "formats/tiff/exif.h"

#include "formats/metadata/exif_tags.h"

enum {
    TAG_RATING = 18246,
    TAG_RATING_PERCENT = 18249,
    TAG_LENS_SERIAL_NUMBER = 42037,
    /* Values that overlap could otherwise make the copy far larger than the file. */
    MOST_BYTES = 32 << 20,
    FARTHEST_NOTE = 32 << 10,
};

struct copy {
    const struct tiff_builder *builder;
    const struct tiff_file *file;
    cuimg_warnings *warnings;
    struct buffer value;
    uint64_t allowance;
};

/* TIFF/EP and some programs put EXIF's dates, exposure, owner and lens into the first directory. */
static bool is_exif_tag(int tag) {
    return tag == EXIFTAG_EXPOSURETIME || tag == EXIFTAG_FNUMBER ||
           tag == EXIFTAG_EXPOSUREPROGRAM || tag == EXIFTAG_ISOSPEEDRATINGS ||
           (tag >= EXIFTAG_EXIFVERSION && tag <= EXIFTAG_SUBSECTIMEDIGITIZED &&
            tag != TAG_MAKER_NOTE) ||
           (tag >= EXIFTAG_IMAGEUNIQUEID && tag <= TAG_LENS_SERIAL_NUMBER);
}

/* The first directory's other tags describe how the file is stored, or are private. */
static bool describes_picture(int tag) {
    static const uint16_t tags[] = {TIFFTAG_DOCUMENTNAME, TIFFTAG_MAKE,         TIFFTAG_MODEL,
                                    TIFFTAG_PAGENAME,     TIFFTAG_SOFTWARE,     TIFFTAG_DATETIME,
                                    TIFFTAG_ARTIST,       TIFFTAG_HOSTCOMPUTER, TIFFTAG_COPYRIGHT,
                                    TAG_RATING,           TAG_RATING_PERCENT};
    for (size_t i = 0; i < COUNT_OF(tags); i++)
        if (tag == tags[i])
            return true;
    return is_exif_tag(tag) || (tag >= TAG_XP_TITLE && tag <= TAG_XP_SUBJECT);
}

static bool copy_field(struct copy *copy, struct buffer *fields, struct ifd_entry field,
                       cuimg_error *error) {
    if (!field.valid || field.size > copy->allowance) {
        warning_add(copy->warnings, DAMAGED_EXIF, "part of the EXIF is damaged, and is left out");
        return true;
    }
    /* An offset would point nowhere, and a classic TIFF has no 64-bit integers. */
    if (field.type >= TIFF_IFD && field.type != UTF8_TYPE)
        return true;
    copy->allowance -= field.size;
    copy->value.size = 0;
    return read_values(copy->file, field, &copy->value, error) &&
           put_field(copy->builder, fields, field.tag, field.type, buffer_bytes(&copy->value),
                     error);
}

/* Many maker notes hold offsets from the file's start, so one keeps its place if it can. */
static bool copy_note(struct copy *copy, struct buffer *fields, const struct directory *from,
                      cuimg_error *error) {
    const struct ifd_entry note = find_field(from, TAG_MAKER_NOTE);
    return !note.valid ||
           ((note.offset > FARTHEST_NOTE || pad_to(copy->builder, note.offset, error)) &&
            copy_field(copy, fields, note, error));
}

static bool is_pointer(int tag) {
    return tag == TAG_EXIF_IFD || tag == TAG_GPS_IFD || tag == TAG_INTEROPERABILITY_IFD;
}

/* `child` is left empty if there is none, or it is damaged. */
static bool read_child(const struct copy *copy, const struct directory *parent, int tag,
                       struct directory *child, cuimg_error *error) {
    double offset;
    return read_number(parent, tag, &offset, error) &&
           (offset == 0 || directory_read(child, copy->file, (uint64_t)offset, error) ||
            leave_out_damaged(DAMAGED_EXIF, "part of the EXIF", copy->warnings, error));
}

/* Adds to `own`, and ends that as the directory that `tag` points to. */
static bool copy_child(struct copy *copy, struct buffer *fields, int tag,
                       const struct directory *child, struct buffer *own, cuimg_error *error) {
    bool ok = true;
    for (int i = 0; ok && i < child->count; i++) {
        const struct ifd_entry field = field_at(child, i);
        ok = is_pointer(field.tag) || field.type == 0 || copy_field(copy, own, field, error);
    }
    return ok && put_directory(copy->builder, fields, tag, own, error);
}

static bool copy_children(struct copy *copy, struct buffer *fields, const struct directory *from,
                          cuimg_error *error) {
    enum { EXIF, INTEROP, GPS, CHILDREN };
    struct directory children[CHILDREN] = {0};
    struct buffer own[CHILDREN] = {0};
    const struct directory *exif_ifd = &children[EXIF];
    const bool ok =
        read_child(copy, from, TAG_EXIF_IFD, &children[EXIF], error) &&
        read_child(copy, exif_ifd, TAG_INTEROPERABILITY_IFD, &children[INTEROP], error) &&
        read_child(copy, from, TAG_GPS_IFD, &children[GPS], error) &&
        copy_note(copy, &own[EXIF], exif_ifd, error) &&
        copy_child(copy, &own[EXIF], TAG_INTEROPERABILITY_IFD, &children[INTEROP], &own[INTEROP],
                   error) &&
        copy_child(copy, fields, TAG_EXIF_IFD, exif_ifd, &own[EXIF], error) &&
        copy_child(copy, fields, TAG_GPS_IFD, &children[GPS], &own[GPS], error);
    for (int i = 0; i < CHILDREN; i++) {
        directory_free(&children[i]);
        buffer_free(&own[i]);
    }
    return ok;
}

bool copy_exif(const struct tiff_builder *builder, struct buffer *fields,
               const struct directory *from, bool has_xmp, cuimg_warnings *warnings,
               cuimg_error *error) {
    struct copy copy = {builder, from->file, warnings, .allowance = MOST_BYTES};
    double orientation;
    bool ok = copy_children(&copy, fields, from, error) &&
              read_number(from, TIFFTAG_ORIENTATION, &orientation, error) &&
              (orientation < (has_xmp ? UPRIGHT : UPRIGHT + 1) || orientation > LAST_ORIENTATION ||
               put_number(builder, fields, TIFFTAG_ORIENTATION, TIFF_SHORT, (uint32_t)orientation,
                          error));
    for (int i = 0; ok && i < from->count; i++) {
        const struct ifd_entry field = field_at(from, i);
        ok = !describes_picture(field.tag) || copy_field(&copy, fields, field, error);
    }
    buffer_free(&copy.value);
    return ok;
}
