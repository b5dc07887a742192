/* Writing BMP and TGA, through stb. These are the formats' check() and write(). */
#pragma once

#include "formats/format.h"

bool check_bmp(struct shape shape, const struct write_options *options, cuimg_error *error);
bool write_bmp(struct row_source *rows, const struct metadata *metadata,
               const struct write_options *options, struct sink *sink, struct pool *pool,
               cuimg_error *error);

bool check_tga(struct shape shape, const struct write_options *options, cuimg_error *error);
bool write_tga(struct row_source *rows, const struct metadata *metadata,
               const struct write_options *options, struct sink *sink, struct pool *pool,
               cuimg_error *error);
