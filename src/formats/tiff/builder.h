/* Writes the structure of a little-endian TIFF. Long values and strips go to the sink at once. The
 * directories wait for the end, since only then is it known whether the file needs BigTIFF. */
#pragma once

#include "formats/format.h"

struct tiff_builder {
    struct sink *sink;
    struct written_pages *written;
};

/* Leaves room for the header. */
bool begin_tiff(const struct tiff_builder *builder, cuimg_error *error);
bool put_bytes(const struct tiff_builder *builder, struct bytes bytes, cuimg_error *error);
/* Writes zeros up to `offset`, unless the file is already longer. */
bool pad_to(const struct tiff_builder *builder, uint64_t offset, cuimg_error *error);

/* These add to `fields`, a directory in the making, unless it has the tag or the value is empty. */
bool put_field(const struct tiff_builder *builder, struct buffer *fields, int tag, int type,
               struct bytes value, cuimg_error *error);
/* One SHORT or LONG. */
bool put_number(const struct tiff_builder *builder, struct buffer *fields, int tag, int type,
                uint32_t number, cuimg_error *error);
/* Ends the directory `child`, and points to it from `fields`. */
bool put_directory(const struct tiff_builder *builder, struct buffer *fields, int tag,
                   const struct buffer *child, cuimg_error *error);

/* Ends a page's directory. */
bool put_page(const struct tiff_builder *builder, const struct buffer *fields, cuimg_error *error);
/* After at least one page. */
bool end_tiff(const struct tiff_builder *builder, cuimg_error *error);
