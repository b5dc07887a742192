/* How samples enter a floating-point product, and how its sums become samples again. */
#pragma once

#include "kernels/shared/view.h"

struct product_form {
    struct layout out;
};
