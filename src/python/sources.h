#pragma once

#include "python/module.h"

/* A converter for "O&", to a cuimg_loader_input that borrows from the argument. That is the bytes
 * of a file, or a tuple that holds the bytes of its path, and then its own if it has been read. */
static inline int to_source(PyObject *object, void *source) {
    cuimg_loader_input *input = source;
    *input = (cuimg_loader_input){0};
    if (PyTuple_Check(object)) {
        PyObject *bytes = NULL;
        if (!PyArg_ParseTuple(object, "y|S", &input->path, &bytes))
            return false;
        if (!bytes)
            return true;
        object = bytes;
    }
    input->data = PyBytes_AsString(object);
    input->size = input->data ? (size_t)PyBytes_Size(object) : 0;
    return input->data != NULL;
}
