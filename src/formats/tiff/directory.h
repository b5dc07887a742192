/* The directories of a TIFF or BigTIFF, read from wherever they lie in the file. libtiff cannot
 * copy a tag that it does not know, nor go to a page without reading those before it. */
#pragma once

#include "core/input.h"
#include "formats/metadata/ifd.h"

enum { BIG_HEADER_BYTES = 16 };

/* The sizes of a directory's parts. */
struct tiff_sizes {
    int count, entry, offset;
};

static inline struct tiff_sizes tiff_sizes(bool big) {
    return big ? (struct tiff_sizes){8, 20, 8}
               : (struct tiff_sizes){IFD_COUNT_BYTES, IFD_ENTRY_BYTES, IFD_OFFSET_BYTES};
}

struct tiff_file {
    struct input input; /* a copy of the caller's, which owns what this refers to */
    bool big_endian;
    struct tiff_sizes sizes;
    uint64_t first_directory;
};

struct directory {
    const struct tiff_file *file;
    uint64_t offset, next;
    int count;
    uint8_t *entries;
};

bool has_tiff_signature(struct bytes start);
bool tiff_file_open(struct tiff_file *file, const struct input *input, cuimg_error *error);

/* Free it after a failure too. */
bool directory_read(struct directory *directory, const struct tiff_file *file, uint64_t offset,
                    cuimg_error *error);
void directory_free(struct directory *directory);

struct ifd_entry field_at(const struct directory *directory, int index);
/* All zero if there is none. */
struct ifd_entry find_field(const struct directory *directory, int tag);

/* The value if it is one unsigned integer or fraction; else 0. */
bool read_field_number(const struct tiff_file *file, struct ifd_entry field, double *number,
                       cuimg_error *error);
bool read_number(const struct directory *directory, int tag, double *number, cuimg_error *error);

/* Appends a valid field's value, as the file has it. */
bool read_bytes(const struct tiff_file *file, struct ifd_entry field, struct buffer *to,
                cuimg_error *error);
/* Likewise, with its numbers made little-endian. */
bool read_values(const struct tiff_file *file, struct ifd_entry field, struct buffer *to,
                 cuimg_error *error);

/* As much of the tag's text as fits, with a final NUL. */
bool read_text_start(const struct directory *directory, int tag, char *text, size_t size,
                     cuimg_error *error);
