#pragma once

#include "formats/format.h"

bool write_tiff(struct row_source *rows, const struct metadata *metadata,
                const struct write_options *options, struct sink *sink, struct pool *pool,
                cuimg_error *error);
