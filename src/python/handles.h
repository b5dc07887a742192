/* The library's objects in capsules, which free them with the last reference. */
#pragma once

#include "python/module.h"

struct handle_kind {
    char name[24]; /* of the capsule; comes first, so that the name leads to the kind */
    void (*release)(void *object);
};

extern const struct handle_kind FILTER_HANDLE;

/* Takes `object`, also if it fails. */
PyObject *new_handle(const struct handle_kind *kind, void *object);
void *handle_object(const struct handle_kind *kind, PyObject *handle);

/* Whether it was made before a fork(). Its threads are then gone and its locks may be held for
 * ever, so it is never freed. */
bool is_inherited(PyObject *handle);
bool watch_for_forks(void);

/* Converters for "O&". */
int to_filter(PyObject *handle, void *filter);
int to_pointer(PyObject *number, void *pointer);
