/* A result that goes into several files: one for each page, each tile, or each tile of each page. */
#pragma once

#include "backend/job.h"

/* Of an open job's present page: the shape that each file gets, and the rows that are held. */
struct shape part_shape(const struct job *job);
uint64_t parts_held_bytes(const struct job *job);

/* Shows `visit` each part of that page, in order, until it fails. */
bool list_page_parts(const struct job *job, part_visitor *visit, void *context, cuimg_error *error);

/* Drains that page's rows into them. */
bool write_page_parts(struct job *job, struct row_source *result);
