#pragma once

#include "backend/store.h"
#include "cuimg/tensors.h"

/* Fills in the strides, the data and the owner of a dense tensor, which takes over the block. */
void export_block(struct block *block, cuimg_tensor *tensor);

bool import_stream(const struct store *store, struct CUstream_st *from, struct known_stream *stream,
                   cuimg_error *error);
