/* Holds our own inflaters against zlib, for the tests and the fuzzer. */
#pragma once

#include "core/memory.h"

enum verdict { BOTH_REFUSE, BOTH_ACCEPT, THEY_DIFFER };

/* Both are to make exactly `size` bytes, at least 2, of the whole zlib stream. */
enum verdict judge_stream(struct bytes stream, size_t size);

/* First gives raw DEFLATE data the header, size and checksum that suit whatever zlib can make of
 * it, so that only the data decides. `extra` is added to the size. */
enum verdict judge_deflate(struct bytes deflate, int extra);
