/* Has the GPU decode gray and YCbCr JPEGs. The entropy of progressive ones is the host's share. */
#pragma once

#include "formats/device_codec.h"

extern const struct device_decoder jpeg_device_decoder;
