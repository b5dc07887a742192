#include "python/errors.h"

#include <errno.h>

static const char *hint_for(cuimg_remedy remedy) {
    switch (remedy) {
    case CUIMG_REMEDY_NONE:
    case CUIMG_REMEDY_OTHER_READER:
        break;
    case CUIMG_REMEDY_OVERWRITE:
        return "; overwrite=True replaces what exists";
    case CUIMG_REMEDY_IN_PLACE:
        return "; overwrite=True lets a file be its own output";
    case CUIMG_REMEDY_RESUME:
        return "; resume=True makes what is missing or out of date, and overwrite=True everything";
    case CUIMG_REMEDY_RESUME_OVERWRITE:
        return "; with overwrite=True too, resume=True replaces just such files";
    case CUIMG_REMEDY_FORMAT:
        return ", or give format=";
    case CUIMG_REMEDY_NUL_SEPARATED:
        return "; give null=True if they separate its paths, or else save it as UTF-8";
    case CUIMG_REMEDY_FIRST_FRAME:
        return "; first_frame=True takes the first image alone, and cuimg.Pages() each page of a "
               "TIFF or PNM";
    case CUIMG_REMEDY_MAX_PIXELS:
        return ", which max_pixels= sets";
    case CUIMG_REMEDY_PAGES:
        return "; convert() with pages=True writes a file for each, and first_frame=True takes the "
               "first alone";
    case CUIMG_REMEDY_FIRST_ALONE:
        return "; first_frame=True, without pages=True, takes the first page alone";
    case CUIMG_REMEDY_USE_CPU:
        return ", or use device=\"cpu\"";
    case CUIMG_REMEDY_LESS_GPU_MEMORY:
        return "; lower gpu_memory=, stop other programs on the GPU, or use device=\"cpu\"";
    case CUIMG_REMEDY_MORE_GPU_MEMORY:
        return "; raise gpu_memory=, or use device=\"cpu\"";
    }
    return "";
}

static const char *class_for(const cuimg_error *error) {
    if (error->remedy == CUIMG_REMEDY_OVERWRITE || error->remedy == CUIMG_REMEDY_RESUME ||
        error->remedy == CUIMG_REMEDY_RESUME_OVERWRITE)
        return "ExistingFileError";
    switch (error->status) {
    case CUIMG_ERROR_USAGE:
        return "UsageError";
    case CUIMG_ERROR_IO:
        return error->system_error == ENOENT ? "MissingFileError" : "FileError";
    case CUIMG_ERROR_CORRUPT:
        return "CorruptError";
    case CUIMG_ERROR_UNSUPPORTED:
        return "UnsupportedError";
    case CUIMG_ERROR_LIMIT:
        return "LimitError";
    case CUIMG_ERROR_MEMORY:
    case CUIMG_ERROR_DEVICE_MEMORY:
        return "OutOfMemoryError";
    case CUIMG_ERROR_NO_DEVICE:
    case CUIMG_ERROR_DEVICE:
        return "DeviceError";
    case CUIMG_OK:
    case CUIMG_ERROR_CANCELLED:
        break;
    }
    return "Error";
}

static PyObject *look_up(const char *name) {
    PyObject *module = PyImport_ImportModule("cuimg._errors");
    PyObject *found = module ? PyObject_GetAttrString(module, name) : NULL;
    Py_XDECREF(module);
    return found;
}

/* Bytes that are not UTF-8 are replaced, so that any message can be printed. */
static PyObject *new_message(const char *path, const char *text, const char *hint) {
    return PyUnicode_FromFormat("%s%s%s%s", path ? path : "", path ? ": " : "", text, hint);
}

static bool set_errno(PyObject *exception, int code) {
    PyObject *number = PyLong_FromLong(code);
    const bool ok = number && PyObject_SetAttrString(exception, "errno", number) == 0;
    Py_XDECREF(number);
    return ok;
}

PyObject *new_error(const char *path, const cuimg_error *error) {
    PyObject *class = look_up(class_for(error));
    if (!class)
        return NULL;
    PyObject *exception = PyObject_CallFunction(
        class, "N", new_message(path, error->message, hint_for(error->remedy)));
    Py_DECREF(class);
    if (exception && error->system_error && !set_errno(exception, error->system_error))
        Py_CLEAR(exception);
    return exception;
}

PyObject *raise_error_about(const char *path, const cuimg_error *error) {
    PyObject *exception = PyErr_Occurred() ? NULL : new_error(path, error);
    if (exception)
        PyErr_SetObject((PyObject *)Py_TYPE(exception), exception);
    Py_XDECREF(exception);
    return NULL;
}

PyObject *raise_error(const cuimg_error *error) {
    return raise_error_about(NULL, error);
}

bool refuse(const char *format, ...) {
    PyObject *class = look_up("UsageError");
    va_list arguments;
    va_start(arguments, format);
    if (class)
        PyErr_FormatV(class, format, arguments);
    va_end(arguments);
    Py_XDECREF(class);
    return false;
}

PyObject *new_warning_list(const char *path, const cuimg_warnings *warnings) {
    PyObject *list = PyList_New(0);
    for (int i = 0; list && i < warnings->count; i++)
        if (!append_new(list, new_message(path, warnings->list[i].message, "")))
            Py_CLEAR(list);
    return list;
}

bool issue_warnings(const char *path, const cuimg_warnings *warnings) {
    if (warnings->count == 0)
        return true;
    PyObject *warn = look_up("warn");
    PyObject *result =
        warn ? PyObject_CallFunction(warn, "(N)", new_warning_list(path, warnings)) : NULL;
    Py_XDECREF(warn);
    Py_XDECREF(result);
    return result != NULL;
}
