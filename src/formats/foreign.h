/* Image formats that cuimg does not read, known so that they are named and not passed over. */
#pragma once

#include "core/memory.h"

/* The name of the format that a file starts like, or NULL. */
const char *foreign_format(struct bytes start);

/* Without the dot, in any letter case. */
bool is_foreign_extension(const char *extension);
