/* The reasons, common to the formats, for not reading or writing an image. `format` is the name
 * that a message uses. */
#pragma once

#include "core/image.h"

/* Each names the step that would make the result fit. */
bool check_samples_fit(const char *format, struct layout layout, enum sample_type deepest,
                       cuimg_error *error);
bool check_opaque(const char *format, struct layout layout, cuimg_error *error);
bool check_sides_fit(const char *format, struct shape shape, int64_t longest, cuimg_error *error);
/* For a lossy format. `labels` is that of the write_options. */
bool check_may_lose(const char *format, bool labels, cuimg_error *error);

/* Refuses a header whose image takes at least `needed` bytes of a file that has fewer left. */
bool check_not_truncated(struct shape shape, int64_t needed, size_t present, cuimg_error *error);
