#pragma once

#include "kernels/common/launch.h"

/* RGB to gray, or RGBA to gray+alpha. */
C_LINKAGE launcher launch_gray;
