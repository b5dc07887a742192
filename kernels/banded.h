/* The banded product, for any bands. */
#pragma once

#include "kernels/launch.h"
#include "kernels/shared/banded.h"

/* The params are a struct product_form, and the tables start with a struct banded_tables. */
C_LINKAGE launcher launch_banded;
