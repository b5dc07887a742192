/* Writes JPEG through libjpeg. */
#pragma once

#include "formats/format.h"

bool check_jpeg(struct shape shape, const struct write_options *options, cuimg_error *error);
bool write_jpeg(struct row_source *rows, const struct metadata *metadata,
                const struct write_options *options, struct sink *sink, struct pool *pool,
                cuimg_error *error);
