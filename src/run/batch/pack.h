/* An archive that a batch writes. Its members come from any thread and in any order, and go in in
 * the order of the results. Those that are early wait in bounded memory, and then in a temporary
 * file, so no thread ever waits for another's image. */
#pragma once

#include "run/batch/paths.h"

struct pack;

struct pack *pack_create(const struct batch *batch, struct range results, cuimg_error *error);
/* Only for one that will not get all of its results. */
void pack_abandon(struct pack *pack);

/* One of these two is called once for each result. After the last, the archive has been committed
 * or its failure reported, and the pack is gone. The first leaves `member` empty. */
void pack_put(struct pack *pack, int64_t index, struct blob *member, struct fingerprint input);
void pack_omit(struct pack *pack, int64_t index);

/* No archive is to be written, since an input could not be read. */
void pack_fail(struct pack *pack);
bool pack_has_failed(const struct pack *pack);

/* To the record, an archive's input is the inputs of all its results, folded in one by one. */
#define NO_MEMBERS ((struct fingerprint){.stamp = 1})
void fold_member(struct fingerprint *archive, uint64_t path_hash, struct fingerprint input);
