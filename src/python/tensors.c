/* Filters on arrays, and the tensors that the library makes. */
#include "python/tensors.h"

#include "python/calls.h"
#include "python/dlpack.h"
#include "python/errors.h"
#include "python/handles.h"

static void release_tensor(void *tensor) {
    cuimg_tensor_free(tensor);
    free(tensor);
}

static const struct handle_kind TENSOR_HANDLE = {"cuimg.tensor", release_tensor};

static int to_tensor(PyObject *handle, void *tensor) {
    return (*(cuimg_tensor **)tensor = handle_object(&TENSOR_HANDLE, handle)) != NULL;
}

PyObject *new_array_parts(PyObject *owner, const cuimg_tensor *tensor) {
    if (!owner)
        return NULL;
    static const char *const SHAPES[CUIMG_MAX_RANK + 1] = {"()", "(L)", "LL", "LLL", "LLLL"};
    const int64_t *shape = tensor->shape;
    return Py_BuildValue("NKNsN", owner, (unsigned long long)(uintptr_t)tensor->data,
                         Py_BuildValue(SHAPES[tensor->rank], (long long)shape[0],
                                       (long long)shape[1], (long long)shape[2],
                                       (long long)shape[3]),
                         element_name(tensor->element),
                         tensor->on_gpu ? PyLong_FromLong(tensor->gpu_index) : Py_NewRef(Py_None));
}

PyObject *adopt_tensor(cuimg_tensor *tensor) {
    cuimg_tensor *kept = malloc(sizeof *kept);
    if (!kept) {
        cuimg_tensor_free(tensor);
        return PyErr_NoMemory();
    }
    *kept = *tensor;
    return new_array_parts(new_handle(&TENSOR_HANDLE, kept), tensor);
}

PyObject *core_parse(PyObject *module, PyObject *args) {
    const char *steps;
    if (!PyArg_ParseTuple(args, "y", &steps))
        return NULL;
    cuimg_error error;
    release_gil();
    cuimg_filter *filter = cuimg_filter_parse(steps, &error);
    regain_gil();
    if (!filter)
        return raise_error(&error);
    const bool reads_files = cuimg_filter_reads_files(filter);
    return Py_BuildValue("NN", new_handle(&FILTER_HANDLE, filter), PyBool_FromLong(reads_files));
}

PyObject *core_apply(PyObject *module, PyObject *args) {
    const cuimg_filter *filter;
    cuimg_tensor image, result;
    struct CUstream_st *stream;
    PyObject *keywords;
    struct options options;
    if (!PyArg_ParseTuple(args, "O&O&O&O!", to_filter, &filter, borrow_tensor, &image, to_pointer,
                          &stream, &PyDict_Type, &keywords) ||
        !parse_options(keywords, CALL_APPLY, &options))
        return NULL;
    cuimg_context *context;
    PyObject *held = take_context(&options, &context);
    if (!held)
        return NULL;
    const cuimg_tensor_options how = {
        .stream = stream, .seed = options.runner.seed, .labels = options.runner.load.labels};
    cuimg_error error;
    release_gil();
    const bool ok = cuimg_filter_tensor(context, filter, &image, &how, &result, &error);
    regain_gil();
    Py_DECREF(held);
    return ok ? adopt_tensor(&result) : raise_error(&error);
}

PyObject *core_read(PyObject *module, PyObject *args) {
    const cuimg_tensor *tensor;
    void *host;
    if (!PyArg_ParseTuple(args, "O&O&", to_tensor, &tensor, to_pointer, &host))
        return NULL;
    cuimg_error error;
    release_gil();
    const bool ok = cuimg_tensor_read(tensor, host, &error);
    regain_gil();
    return ok ? Py_NewRef(Py_None) : raise_error(&error);
}

PyObject *core_is_complete(PyObject *module, PyObject *args) {
    const cuimg_tensor *tensor;
    return PyArg_ParseTuple(args, "O&", to_tensor, &tensor)
               ? PyBool_FromLong(cuimg_tensor_is_complete(tensor))
               : NULL;
}

PyObject *core_export(PyObject *module, PyObject *args) {
    enum { UNSYNCHRONISED = -1 };
    const cuimg_tensor *tensor;
    struct CUstream_st *stream;
    int versioned;
    if (!PyArg_ParseTuple(args, "O&O&p", to_tensor, &tensor, to_pointer, &stream, &versioned))
        return NULL;
    cuimg_error error;
    if (tensor->on_gpu && (intptr_t)stream != UNSYNCHRONISED &&
        !cuimg_tensor_hand_to(tensor, stream, &error))
        return raise_error(&error);
    return new_dlpack_capsule(tensor, versioned);
}
