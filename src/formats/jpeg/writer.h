/* Writes JPEG through libjpeg. */
#pragma once

#include "formats/device_codec.h"

bool check_jpeg(struct shape shape, const struct write_options *options, cuimg_error *error);
bool write_jpeg(struct row_source *rows, const struct metadata *metadata,
                const struct write_options *options, struct sink *sink, struct pool *pool,
                cuimg_error *error);

/* The tables and the sampling that write_jpeg() would take. Only luma's factors can exceed 1. */
bool choose_jpeg_coding(const struct encoding *encoding, struct jpeg_coding *coding,
                        cuimg_error *error);
/* What write_jpeg() would write before the coded data of the first scan. */
bool write_jpeg_head(const struct encoding *encoding, struct sink *sink, cuimg_error *error);
