/* Which formats use which of the write_options. */
#pragma once

#include "formats/format.h"

/* One warning names all that were given and that the format has no use for. */
void warn_of_unused_settings(const struct format *format, const struct write_options *options,
                             cuimg_warnings *warnings);
