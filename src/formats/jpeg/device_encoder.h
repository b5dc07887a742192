/* Has the GPU code the scan of a JPEG that is not progressive. */
#pragma once

#include "formats/device_codec.h"

extern const struct device_encoder jpeg_device_encoder;
