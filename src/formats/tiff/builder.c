#include "formats/tiff/builder.h"

#include "formats/bytes.h"
#include "formats/tiff/directory.h"

enum { LARGEST_ENTRY = 20 };

/* A directory is a run of these, and then one that ends it. That takes less room in the file than
 * an entry, so each record is given an entry's, and a directory's index tells its offset. */
struct record {
    enum { VALUE, POINTER, END_OF_CHILD, END_OF_PAGE } kind;
    uint16_t tag, type;
    uint64_t size;
    uint64_t start;  /* the value's first bytes, or the index that a pointer points to */
    uint64_t offset; /* where the value was written, if a classic entry cannot hold it */
};

static size_t record_count(const struct buffer *records) {
    return records->size / sizeof(struct record);
}

bool put_bytes(const struct tiff_builder *builder, struct bytes bytes, cuimg_error *error) {
    builder->written->size += bytes.size;
    return sink_write(builder->sink, bytes.data, bytes.size, error);
}

bool pad_to(const struct tiff_builder *builder, uint64_t offset, cuimg_error *error) {
    static const uint8_t zeros[256];
    while (builder->written->size < offset) {
        const uint64_t left = offset - builder->written->size;
        if (!put_bytes(builder, (struct bytes){zeros, left < sizeof zeros ? left : sizeof zeros},
                       error))
            return false;
    }
    return true;
}

bool begin_tiff(const struct tiff_builder *builder, cuimg_error *error) {
    return pad_to(builder, BIG_HEADER_BYTES, error);
}

/* Values and directories start on a word. */
static uint64_t next_word(const struct tiff_builder *builder) {
    return builder->written->size + builder->written->size % 2;
}

static bool has_tag(const struct buffer *fields, int tag) {
    for (size_t i = 0; i < record_count(fields); i++)
        if (((const struct record *)fields->data)[i].tag == tag)
            return true;
    return false;
}

/* Keeps the tags ascending. */
static bool insert(struct buffer *fields, struct record record, cuimg_error *error) {
    if (!buffer_append(fields, &record, sizeof record, error))
        return false;
    struct record *records = (struct record *)fields->data;
    size_t place = record_count(fields) - 1;
    for (; place > 0 && records[place - 1].tag > record.tag; place--)
        records[place] = records[place - 1];
    records[place] = record;
    return true;
}

bool put_field(const struct tiff_builder *builder, struct buffer *fields, int tag, int type,
               struct bytes value, cuimg_error *error) {
    if (value.size == 0 || has_tag(fields, tag))
        return true;
    struct record record = {VALUE, (uint16_t)tag,     (uint16_t)type, value.size,
                            0,     next_word(builder)};
    memcpy(&record.start, value.data,
           value.size < sizeof record.start ? value.size : sizeof record.start);
    return insert(fields, record, error) &&
           (value.size <= sizeof(uint32_t) ||
            (pad_to(builder, record.offset, error) && put_bytes(builder, value, error)));
}

bool put_number(const struct tiff_builder *builder, struct buffer *fields, int tag, int type,
                uint32_t number, cuimg_error *error) {
    return put_field(builder, fields, tag, type,
                     (struct bytes){(const uint8_t *)&number, (size_t)type_bytes(type)}, error);
}

static bool end_directory(const struct tiff_builder *builder, const struct buffer *fields,
                          struct record end, cuimg_error *error) {
    struct buffer *all = &builder->written->directories;
    return buffer_append(all, fields->data, fields->size, error) &&
           buffer_append(all, &end, sizeof end, error);
}

bool put_directory(const struct tiff_builder *builder, struct buffer *fields, int tag,
                   const struct buffer *child, cuimg_error *error) {
    const struct record pointer = {.kind = POINTER,
                                   .tag = (uint16_t)tag,
                                   .start = record_count(&builder->written->directories)};
    return child->size == 0 ||
           (end_directory(builder, child, (struct record){.kind = END_OF_CHILD}, error) &&
            insert(fields, pointer, error));
}

bool put_page(const struct tiff_builder *builder, const struct buffer *fields, cuimg_error *error) {
    return end_directory(builder, fields, (struct record){.kind = END_OF_PAGE}, error);
}

/* All of the directories, and where they go. */
struct ending {
    const struct record *records;
    size_t count;
    uint64_t base;
    struct tiff_sizes sizes;
};

static uint64_t offset_of(const struct ending *ending, uint64_t index) {
    return ending->base + index * (uint64_t)ending->sizes.entry;
}

static size_t end_from(const struct ending *ending, size_t index) {
    while (ending->records[index].kind == VALUE || ending->records[index].kind == POINTER)
        index++;
    return index;
}

/* The offset of the first page whose directory starts at `index` or later; 0 if none does. */
static uint64_t page_from(const struct ending *ending, size_t index) {
    for (; index < ending->count; index = end_from(ending, index) + 1)
        if (ending->records[end_from(ending, index)].kind == END_OF_PAGE)
            return offset_of(ending, index);
    return 0;
}

static bool put_integer(const struct tiff_builder *builder, uint64_t number, int size,
                        cuimg_error *error) {
    return put_bytes(builder, (struct bytes){(const uint8_t *)&number, (size_t)size}, error);
}

static bool put_entry(const struct tiff_builder *builder, const struct ending *ending,
                      struct record record, cuimg_error *error) {
    const int wide = ending->sizes.offset;
    if (record.kind == POINTER) {
        record.type = wide == sizeof(uint64_t) ? TIFF_LONG8 : TIFF_LONG;
        record.size = (uint64_t)wide;
        record.start = offset_of(ending, record.start);
    }
    uint8_t entry[LARGEST_ENTRY];
    store_integer(entry, record.tag, 2, false);
    store_integer(entry + ENTRY_TYPE, record.type, 2, false);
    store_integer(entry + ENTRY_COUNT, record.size / (uint64_t)type_bytes(record.type), wide,
                  false);
    store_integer(entry + ENTRY_COUNT + wide,
                  record.size <= (uint64_t)wide ? record.start : record.offset, wide, false);
    return put_bytes(builder, (struct bytes){entry, (size_t)ending->sizes.entry}, error);
}

static bool write_directory(const struct tiff_builder *builder, const struct ending *ending,
                            size_t first, cuimg_error *error) {
    const size_t end = end_from(ending, first);
    bool ok = pad_to(builder, offset_of(ending, first), error) &&
              put_integer(builder, end - first, ending->sizes.count, error);
    for (size_t i = first; ok && i < end; i++)
        ok = put_entry(builder, ending, ending->records[i], error);
    const bool is_page = ending->records[end].kind == END_OF_PAGE;
    return ok && put_integer(builder, is_page ? page_from(ending, end + 1) : 0,
                             ending->sizes.offset, error);
}

bool end_tiff(const struct tiff_builder *builder, cuimg_error *error) {
    const struct buffer *all = &builder->written->directories;
    struct ending ending = {(const struct record *)all->data, record_count(all), next_word(builder),
                            tiff_sizes(false)};
    const bool big = offset_of(&ending, ending.count) > UINT32_MAX;
    ending.sizes = tiff_sizes(big);
    for (size_t i = 0; i < ending.count; i = end_from(&ending, i) + 1)
        if (!write_directory(builder, &ending, i, error))
            return false;
    const int wide = ending.sizes.offset;
    uint8_t header[BIG_HEADER_BYTES] = {'I', 'I', big ? TIFF_VERSION_BIG : TIFF_VERSION_CLASSIC, 0,
                                        sizeof(uint64_t)};
    store_integer(header + wide, page_from(&ending, 0), wide, false);
    return sink_rewrite_start(builder->sink, header, sizeof header, error);
}
