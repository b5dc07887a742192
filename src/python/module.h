/* cuimg._core, which the package around it gives types and documentation. A function that fails
 * returns false or NULL with a Python exception set. */
#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "cuimg.h"

/* The module's functions. cuimg/_core.pyi has their signatures. */
PyObject *core_parse(PyObject *module, PyObject *args);
PyObject *core_load(PyObject *module, PyObject *args);
PyObject *core_info(PyObject *module, PyObject *args);
PyObject *core_next_page(PyObject *module, PyObject *args);
PyObject *core_save(PyObject *module, PyObject *args);
PyObject *core_encode(PyObject *module, PyObject *args);
PyObject *core_compare(PyObject *module, PyObject *args);
PyObject *core_apply(PyObject *module, PyObject *args);
PyObject *core_read(PyObject *module, PyObject *args);
PyObject *core_is_complete(PyObject *module, PyObject *args);
PyObject *core_export(PyObject *module, PyObject *args);
PyObject *core_convert(PyObject *module, PyObject *args);
PyObject *core_loader(PyObject *module, PyObject *args);
PyObject *core_set_items(PyObject *module, PyObject *args);
PyObject *core_item_path(PyObject *module, PyObject *args);
PyObject *core_begin(PyObject *module, PyObject *args);
PyObject *core_next_batch(PyObject *module, PyObject *args);

/* How long a call may leave signals unanswered. */
#define SIGNAL_SECONDS 0.05

/* Appends `item`, which may be NULL, and drops the reference to it. */
static inline bool append_new(PyObject *list, PyObject *item) {
    const bool ok = item && PyList_Append(list, item) == 0;
    Py_XDECREF(item);
    return ok;
}
