/* Arrays in DLPack's capsules, of version 1 and of the unversioned kind before it. */
#pragma once

#include "python/module.h"

/* Converters for "O&", to a cuimg_tensor and a cuimg_image. They only borrow: the capsule stays
 * unconsumed, so the array lasts as long as it does, and the producer frees it then. An image is on
 * the host, and its rows are dense. */
int borrow_tensor(PyObject *capsule, void *tensor);
int borrow_image(PyObject *capsule, void *image);

/* The capsule has a reference of its own to the tensor's memory. */
PyObject *new_dlpack_capsule(const cuimg_tensor *tensor, bool versioned);
