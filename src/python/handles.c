#include "python/handles.h"

#include <pthread.h>

/* Each handle has the count of its making as its capsule's context. */
static uintptr_t forks;

static void count_fork(void) {
    forks++;
}

bool watch_for_forks(void) {
    return pthread_atfork(NULL, NULL, count_fork) == 0 || PyErr_NoMemory();
}

bool is_inherited(PyObject *handle) {
    return (uintptr_t)PyCapsule_GetContext(handle) != forks;
}

static void destroy(PyObject *handle) {
    const struct handle_kind *kind = (const struct handle_kind *)PyCapsule_GetName(handle);
    if (!is_inherited(handle))
        kind->release(handle_object(kind, handle));
}

PyObject *new_handle(const struct handle_kind *kind, void *object) {
    PyObject *handle = PyCapsule_New(object, kind->name, destroy);
    if (handle)
        PyCapsule_SetContext(handle, (void *)forks); /* NOLINT(performance-no-int-to-ptr) */
    else
        kind->release(object);
    return handle;
}

void *handle_object(const struct handle_kind *kind, PyObject *handle) {
    return PyCapsule_GetPointer(handle, kind->name);
}

static void release_filter(void *filter) {
    cuimg_filter_free(filter);
}

const struct handle_kind FILTER_HANDLE = {"cuimg.filter", release_filter};

int to_filter(PyObject *handle, void *filter) {
    return (*(cuimg_filter **)filter = handle_object(&FILTER_HANDLE, handle)) != NULL;
}

int to_pointer(PyObject *number, void *pointer) {
    *(void **)pointer = PyLong_AsVoidPtr(number);
    return !PyErr_Occurred();
}
