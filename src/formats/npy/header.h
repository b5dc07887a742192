/* The header of a NumPy array file, which describes its array with a Python dictionary. */
#pragma once

#include "core/sink.h"
#include "kernels/common/view.h"

enum { NPY_MAX_RANK = 3 };

struct npy_array {
    char kind;     /* 'u', 'i', 'f', 'b' or 'c', as in numpy.dtype.kind */
    int item_size; /* in bytes */
    bool big_endian, fortran_order;
    int rank;                    /* may exceed NPY_MAX_RANK */
    int64_t sides[NPY_MAX_RANK]; /* the first of them, unchecked but not negative */
    struct bytes data;           /* the rest of the file, however short */
};

bool has_npy_signature(struct bytes start);

/* Takes an array of numbers of any type. */
bool read_npy_header(struct npy_array *array, struct bytes file, cuimg_error *error);

bool write_npy_header(struct sink *sink, struct shape shape, cuimg_error *error);
