#include "formats/tiff/directory.h"

#include <inttypes.h>

#include "formats/bytes.h"

/* libtiff's limit. More means that the offset is not a directory's. */
enum { MAX_ENTRIES = 4096 };

bool has_tiff_signature(struct bytes start) {
    return starts_with(start, LITERAL_BYTES("II*\0")) ||
           starts_with(start, LITERAL_BYTES("MM\0*")) ||
           starts_with(start, LITERAL_BYTES("II+\0")) || starts_with(start, LITERAL_BYTES("MM\0+"));
}

static bool read_integer(const struct tiff_file *file, uint64_t offset, int size, uint64_t *number,
                         cuimg_error *error) {
    uint8_t bytes[sizeof *number];
    if (!input_read_at(&file->input, offset, bytes, (size_t)size, error))
        return false;
    *number = load_integer(bytes, size, file->big_endian);
    return true;
}

bool tiff_file_open(struct tiff_file *file, const struct input *input, cuimg_error *error) {
    const uint8_t *start = input->loaded.data;
    const bool big_endian = start[0] == 'M';
    const bool big = load_integer(start + 2, 2, big_endian) == TIFF_VERSION_BIG;
    *file = (struct tiff_file){*input, big_endian, tiff_sizes(big), 0};
    /* The header is as long as two offsets, and ends with one. */
    return read_integer(file, (uint64_t)file->sizes.offset, file->sizes.offset,
                        &file->first_directory, error);
}

bool directory_read(struct directory *directory, const struct tiff_file *file, uint64_t offset,
                    cuimg_error *error) {
    const struct tiff_sizes sizes = file->sizes;
    *directory = (struct directory){.file = file, .offset = offset};
    uint64_t count;
    if (!read_integer(file, offset, sizes.count, &count, error))
        return false;
    if (offset < IFD_HEADER_BYTES || count == 0 || count > MAX_ENTRIES)
        return fail(error, CUIMG_ERROR_CORRUPT,
                    "the TIFF is damaged: there is no directory at byte %" PRIu64, offset);
    const size_t size = count * (size_t)sizes.entry;
    const uint64_t first = offset + (uint64_t)sizes.count;
    directory->entries = allocate(size, 1, error);
    if (!directory->entries || !input_read_at(&file->input, first, directory->entries, size, error))
        return false;
    directory->count = (int)count;
    /* A file that ends here fails only if the next directory is wanted. */
    directory->next = file->input.size;
    return first + size + (uint64_t)sizes.offset > file->input.size ||
           read_integer(file, first + size, sizes.offset, &directory->next, error);
}

void directory_free(struct directory *directory) {
    free(directory->entries);
    directory->entries = NULL;
}

struct ifd_entry field_at(const struct directory *directory, int index) {
    const struct tiff_file *file = directory->file;
    const int place = index * file->sizes.entry;
    return parse_ifd_entry(directory->entries + place,
                           directory->offset + (uint64_t)(file->sizes.count + place),
                           file->input.size, file->sizes.offset, file->big_endian);
}

struct ifd_entry find_field(const struct directory *directory, int tag) {
    const struct tiff_file *file = directory->file;
    for (int i = 0; i < directory->count; i++)
        if (load_integer(directory->entries + i * file->sizes.entry, 2, file->big_endian) ==
            (uint64_t)tag)
            return field_at(directory, i);
    return (struct ifd_entry){0};
}

bool read_field_number(const struct tiff_file *file, struct ifd_entry field, double *number,
                       cuimg_error *error) {
    uint8_t value[sizeof(uint64_t)];
    *number = 0;
    if (!field.valid || !ifd_is_number(&field))
        return true;
    if (!input_read_at(&file->input, field.offset, value, (size_t)type_bytes(field.type), error))
        return false;
    *number = parse_ifd_number(&field, value, file->big_endian);
    return true;
}

bool read_number(const struct directory *directory, int tag, double *number, cuimg_error *error) {
    return read_field_number(directory->file, find_field(directory, tag), number, error);
}

bool read_bytes(const struct tiff_file *file, struct ifd_entry field, struct buffer *to,
                cuimg_error *error) {
    if (field.size == 0)
        return true;
    if (!buffer_reserve(to, field.size, error) ||
        !input_read_at(&file->input, field.offset, to->data + to->size, field.size, error))
        return false;
    to->size += field.size;
    return true;
}

bool read_values(const struct tiff_file *file, struct ifd_entry field, struct buffer *to,
                 cuimg_error *error) {
    const bool fractions = field.type == TIFF_RATIONAL || field.type == TIFF_SRATIONAL;
    const int size = type_bytes(field.type) / (fractions ? 2 : 1);
    size_t at = to->size;
    if (!read_bytes(file, field, to, error))
        return false;
    for (; file->big_endian && size > 1 && at < to->size; at += (size_t)size)
        store_integer(to->data + at, load_integer(to->data + at, size, true), size, false);
    return true;
}

bool read_text_start(const struct directory *directory, int tag, char *text, size_t size,
                     cuimg_error *error) {
    const struct ifd_entry field = find_field(directory, tag);
    const size_t length = !field.valid ? 0 : field.size < size ? field.size : size - 1;
    text[length] = '\0';
    return length == 0 || input_read_at(&directory->file->input, field.offset, text, length, error);
}
