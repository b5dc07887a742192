/* A result that goes into several files: one for each page, each tile, or each tile of each page.
 */
#pragma once

#include "backend/job.h"

/* What a destination's open_part() gives for a part that it has already. Nothing is written to it,
 * and it is not closed. */
extern struct sink unwanted_part;

/* Puts a part's suffix before the extension of `path`, which has the room. */
void name_part(char *path, const char *suffix);

/* For a failed job that could have had parts: a file of several pages has one more way out. */
void suggest_pages(struct job *job);

/* Of an open job's present page: the shape that each file gets, and the rows that are held. */
struct shape part_shape(const struct job *job);
uint64_t parts_held_bytes(const struct job *job);

/* Shows `visit` each part of that page, in order, until it fails. */
bool list_page_parts(const struct job *job, part_visitor *visit, void *context, cuimg_error *error);

/* Drains that page's rows into them. */
bool write_page_parts(struct job *job, struct row_source *result);
