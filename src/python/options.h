/* Keyword arguments, which are named as the command's options are. */
#pragma once

#include "python/module.h"

enum call {
    CALL_LOAD = 1,
    CALL_INFO = 2,
    CALL_SAVE = 4,
    CALL_ENCODE = 8,
    CALL_APPLY = 16,
    CALL_COMPARE = 32,
    CALL_CONVERT = 64,
    CALL_LOADER = 128,
};

struct channel_values {
    int count;
    float values[CUIMG_MAX_CHANNELS];
};

struct options {
    cuimg_runner_options runner; /* the calls that have none take their part of these too */
    cuimg_shard shard;
    bool check;
    PyObject *exclude; /* a tuple of bytes, or NULL */
    struct channel_values mean, std;
    cuimg_compare_options compare;
    cuimg_batch_options batch;
    cuimg_loader_options loader;
};

/* Sets those that the dictionary has, unless to None. Their strings are the dictionary's. */
bool parse_options(PyObject *keywords, enum call call, struct options *options);

/* From a tuple of bytes, or NULL for none. PyMem_Free() the array, also after a failure. */
bool borrow_strings(PyObject *tuple, const char *const **array, int *count);

/* As NumPy and PyTorch spell it. */
const char *element_name(cuimg_element element);
