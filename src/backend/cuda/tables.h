/* A plan's tables on the device, each in an allocation of its own. */
#pragma once

#include "backend/cuda/device.h"

/* One pointer for each operation, NULL where it has no tables. They are ready on return. */
void **upload_tables(const struct plan *plan, cuimg_error *error);
/* Takes NULL too. */
void free_tables(void **tables, const struct plan *plan);
