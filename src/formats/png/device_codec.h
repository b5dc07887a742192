/* The host's half of kernels/png. */
#pragma once

#include "formats/device_codec.h"

extern const struct device_decoder png_device_decoder;
extern const struct device_encoder png_device_encoder;
