/* Copying bytes that no core will read again, such as those on their way to a device. */
#pragma once

#include "core/memory.h"

/* Unlike memcpy, does not first fetch the lines that it is about to overwrite. Returns the end. */
uint8_t *copy_nontemporal(uint8_t *to, struct bytes from);
