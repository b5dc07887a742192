/* From inks to sRGB. */
#pragma once

#include "formats/format.h"

/* For a decoder whose rows have four 8- or 16-bit samples, each what its ink leaves of white. Puts
 * RGB rows in their place: through metadata.profile, which is used up, or by plain arithmetic if
 * there is none. After a failure too, the caller closes the decoder. */
bool read_cmyk_as_rgb(struct decoder *decoder, const struct read_options *options,
                      struct pool *pool, cuimg_error *error);
