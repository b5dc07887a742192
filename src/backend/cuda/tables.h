/* A plan's tables on the device, where each operation's follow those of the one before. */
#pragma once

#include "backend/cuda/queue.h"

/* Those of operation `index`, or NULL if it has none. */
uint8_t *tables_of_op(const struct plan *plan, uint8_t *tables, int index);

/* Allocates *tables, unless the plan has none, and queues their upload. The caller frees them. */
bool upload_tables(struct queue *queue, const struct plan *plan, uint8_t **tables,
                   cuimg_error *error);
