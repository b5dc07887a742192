#pragma once

#include "python/module.h"

/* What cuimg/_arrays.py makes an array of: (owner, address, shape, dtype, GPU's index or None).
 * Takes the reference to `owner`, which keeps the memory alive and may be NULL after a failure. */
PyObject *new_array_parts(PyObject *owner, const cuimg_tensor *tensor);

/* The same for a tensor of the library's, which it takes, also if it fails. */
PyObject *adopt_tensor(cuimg_tensor *tensor);
