/* The loader. The package sees to it that one thread at a time calls one. */
#include "python/calls.h"
#include "python/errors.h"
#include "python/handles.h"
#include "python/sources.h"
#include "python/tensors.h"

struct held_loader {
    cuimg_loader *loader;
    PyObject *filter, *items; /* which its threads read */
    PyObject *exclude;
    const char *const *patterns; /* into that */
};

static void release_loader(void *object) {
    struct held_loader *held = object;
    release_gil();
    cuimg_loader_free(held->loader);
    regain_gil();
    Py_DECREF(held->filter);
    Py_XDECREF(held->items);
    Py_XDECREF(held->exclude);
    PyMem_Free((void *)held->patterns);
    free(held);
}

static const struct handle_kind LOADER_HANDLE = {"cuimg.loader", release_loader};

static int to_loader(PyObject *handle, void *held) {
    return (*(struct held_loader **)held = handle_object(&LOADER_HANDLE, handle)) != NULL;
}

static cuimg_loader_options loader_options(const struct options *options) {
    cuimg_loader_options setup = options->loader;
    setup.device = options->runner.device;
    setup.gpu_index = options->runner.gpu_index;
    setup.gpu_memory = options->runner.gpu_memory;
    setup.threads = options->runner.threads;
    setup.max_pixels = options->runner.max_pixels;
    setup.load = options->runner.load;
    setup.seed = options->runner.seed;
    setup.interrupted = signal_raised;
    setup.shard = options->shard.index;
    setup.shard_count = options->shard.count;
    setup.mean_count = options->mean.count;
    setup.std_count = options->std.count;
    memcpy(setup.mean, options->mean.values, sizeof setup.mean);
    memcpy(setup.std, options->std.values, sizeof setup.std);
    return setup;
}

PyObject *core_loader(PyObject *module, PyObject *args) {
    PyObject *filter_handle, *keywords;
    const cuimg_filter *filter;
    int skip_errors, single_epoch;
    struct options options;
    if (!PyArg_ParseTuple(args, "OppO!", &filter_handle, &skip_errors, &single_epoch, &PyDict_Type,
                          &keywords) ||
        !to_filter(filter_handle, &filter) || !parse_options(keywords, CALL_LOADER, &options))
        return NULL;
    cuimg_loader_options setup = loader_options(&options);
    setup.skip_errors = skip_errors;
    setup.single_epoch = single_epoch;
    struct held_loader *held = malloc(sizeof *held);
    if (!held)
        return PyErr_NoMemory();
    *held = (struct held_loader){.filter = Py_NewRef(filter_handle),
                                 .exclude = Py_XNewRef(options.exclude)};
    if (borrow_strings(held->exclude, &held->patterns, &setup.exclude_count)) {
        setup.exclude = held->patterns;
        cuimg_error error;
        release_gil();
        held->loader = cuimg_loader_create(filter, &setup, &error);
        regain_gil();
        if (held->loader)
            return new_handle(&LOADER_HANDLE, held);
        raise_error(&error);
    }
    release_loader(held);
    return NULL;
}

static bool replace_items(struct held_loader *held, const cuimg_loader_input *inputs,
                          PyObject *items) {
    const int64_t count = PyTuple_Size(items);
    cuimg_error error;
    release_gil();
    const bool ok = cuimg_loader_set_items(held->loader, inputs, count, &error);
    regain_gil();
    if (!ok)
        return raise_error(&error);
    bool in_memory = false;
    for (int64_t i = 0; i < count; i++)
        in_memory |= !inputs[i].path;
    Py_XDECREF(held->items);
    held->items = in_memory ? Py_NewRef(items) : NULL;
    return true;
}

PyObject *core_set_items(PyObject *module, PyObject *args) {
    struct held_loader *held;
    PyObject *items;
    if (!PyArg_ParseTuple(args, "O&O!", to_loader, &held, &PyTuple_Type, &items))
        return NULL;
    const Py_ssize_t count = PyTuple_Size(items);
    cuimg_loader_input *inputs = PyMem_Malloc((size_t)count * sizeof *inputs);
    if (!inputs)
        return PyErr_NoMemory();
    bool ok = true;
    for (Py_ssize_t i = 0; ok && i < count; i++)
        ok = to_source(PyTuple_GetItem(items, i), &inputs[i]);
    ok = ok && replace_items(held, inputs, items);
    PyMem_Free(inputs);
    return ok ? Py_BuildValue("LL", (long long)cuimg_loader_item_count(held->loader),
                              (long long)cuimg_loader_batch_count(held->loader))
              : NULL;
}

PyObject *core_item_path(PyObject *module, PyObject *args) {
    struct held_loader *held;
    long long index;
    if (!PyArg_ParseTuple(args, "O&L", to_loader, &held, &index))
        return NULL;
    if (index < 0 || index >= cuimg_loader_item_count(held->loader))
        return PyErr_Format(PyExc_IndexError, "there is no item %lld", index);
    char room[CUIMG_PATH_SIZE];
    const char *path = cuimg_loader_item_path(held->loader, index, room);
    return path ? PyUnicode_DecodeFSDefault(path) : Py_NewRef(Py_None);
}

PyObject *core_begin(PyObject *module, PyObject *args) {
    struct held_loader *held;
    unsigned long long epoch;
    if (!PyArg_ParseTuple(args, "O&K", to_loader, &held, &epoch))
        return NULL;
    release_gil();
    cuimg_loader_begin(held->loader, epoch);
    regain_gil();
    return Py_NewRef(Py_None);
}

/* Each is an index, and a warning's message or the error for which the item was skipped. */
static PyObject *take_remarks(cuimg_loader *loader) {
    PyObject *list = PyList_New(0);
    for (cuimg_loader_remark remark; list && cuimg_loader_take_remark(loader, &remark);) {
        PyObject *what = remark.kind ? PyUnicode_FromFormat("%s", remark.error.message)
                                     : new_error(NULL, &remark.error);
        if (!append_new(list, Py_BuildValue("LN", (long long)remark.index, what)))
            Py_CLEAR(list);
    }
    return list;
}

static PyObject *new_bytearray(const void *data, size_t size) {
    return PyByteArray_FromStringAndSize(data, (Py_ssize_t)size);
}

static PyObject *adopt_batch(cuimg_minibatch *batch) {
    const size_t count = (size_t)batch->images.shape[0];
    PyObject *images = adopt_tensor(&batch->images);
    if (!images)
        return NULL;
    return Py_BuildValue("NNN", images,
                         new_bytearray(batch->indices, count * sizeof *batch->indices),
                         new_bytearray(batch->transforms, count * sizeof *batch->transforms));
}

PyObject *core_next_batch(PyObject *module, PyObject *args) {
    struct held_loader *held;
    if (!PyArg_ParseTuple(args, "O&", to_loader, &held))
        return NULL;
    cuimg_minibatch batch;
    cuimg_error error;
    release_gil();
    const cuimg_loaded loaded = cuimg_loader_next(held->loader, SIGNAL_SECONDS, &batch, &error);
    regain_gil();
    if (loaded == CUIMG_LOADED_NOT_YET)
        return Py_NewRef(Py_None);
    PyObject *result = loaded == CUIMG_LOADED_BATCH   ? adopt_batch(&batch)
                       : loaded == CUIMG_LOADED_ERROR ? new_error(NULL, &error)
                                                      : Py_NewRef(Py_None);
    return result ? Py_BuildValue("NN", result, take_remarks(held->loader)) : NULL;
}
