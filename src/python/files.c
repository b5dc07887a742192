/* Loading, describing, saving and comparing single images. */
#include "python/calls.h"
#include "python/dlpack.h"
#include "python/errors.h"
#include "python/handles.h"
#include "python/sources.h"
#include "python/tensors.h"

struct image_call {
    struct options options;
    PyObject *held;
    cuimg_context *context;
    cuimg_warnings warnings;
    cuimg_error error;
    const char *culprit; /* the path of a file in memory, which the library's message lacks */
};

/* Releases the GIL, unless it fails. */
static bool begin_call(struct image_call *call, enum call kind, PyObject *keywords) {
    if (!parse_options(keywords, kind, &call->options))
        return false;
    call->culprit = NULL;
    call->warnings.count = 0;
    call->options.runner.load.warnings = call->options.runner.save.warnings = &call->warnings;
    call->held = take_context(&call->options, &call->context);
    if (call->held)
        release_gil();
    return call->held;
}

/* Raises the error unless `ok`, or else issues the warnings, which are about `path`. */
static bool end_call(struct image_call *call, bool ok, const char *path) {
    regain_gil();
    Py_DECREF(call->held);
    return ok ? issue_warnings(path, &call->warnings)
              : raise_error_about(call->culprit, &call->error) != NULL;
}

static const cuimg_load_options *reading_of(struct image_call *call, const cuimg_loader_input *file,
                                            uint64_t place) {
    cuimg_load_options *options = &call->options.runner.load;
    options->name = call->culprit = file->data ? file->path : NULL;
    options->page = place;
    return options;
}

static void release_image(void *image) {
    cuimg_image_free(image);
    free(image);
}

static const struct handle_kind IMAGE_HANDLE = {"cuimg.image", release_image};

static cuimg_element element_of(cuimg_shape shape) {
    return (cuimg_element)(CUIMG_ELEMENT_U8 + shape.sample);
}

static PyObject *adopt_image(cuimg_image *image) {
    const cuimg_shape shape = image->shape;
    const cuimg_tensor tensor = {.data = image->pixels,
                                 .element = element_of(shape),
                                 .rank = shape.channels == 1 ? 2 : 3,
                                 .shape = {shape.height, shape.width, shape.channels}};
    return new_array_parts(new_handle(&IMAGE_HANDLE, image), &tensor);
}

PyObject *core_load(PyObject *module, PyObject *args) {
    cuimg_loader_input file;
    unsigned long long place;
    const cuimg_filter *filter;
    PyObject *keywords;
    struct image_call call;
    if (!PyArg_ParseTuple(args, "O&KO&O!", to_source, &file, &place, to_filter, &filter,
                          &PyDict_Type, &keywords) ||
        !begin_call(&call, CALL_LOAD, keywords))
        return NULL;
    call.options.runner.load.exact = true; /* NaN marks missing data */
    const cuimg_load_options *options = reading_of(&call, &file, place);
    const uint64_t seed = call.options.runner.seed;
    cuimg_image image = {0};
    const bool ok =
        !file.data
            ? cuimg_filter_load(call.context, filter, file.path, options, seed, &image, &call.error)
            : cuimg_filter_load_memory(call.context, filter, file.data, file.size, options, seed,
                                       &image, &call.error);
    cuimg_image *kept = end_call(&call, ok, file.path) ? malloc(sizeof *kept) : NULL;
    if (!kept) {
        cuimg_image_free(&image);
        return PyErr_Occurred() ? NULL : PyErr_NoMemory();
    }
    *kept = image;
    return adopt_image(kept);
}

static PyObject *new_info(const cuimg_file_info *info) {
    const cuimg_shape shape = info->shape;
    PyObject *dpi =
        info->dpi_x > 0 ? Py_BuildValue("dd", info->dpi_x, info->dpi_y) : Py_NewRef(Py_None);
    return Py_BuildValue("sLLisIiiNNNNNNNN", info->format, (long long)shape.width,
                         (long long)shape.height, shape.channels, element_name(element_of(shape)),
                         cuimg_white(shape), info->stored_bits, info->orientation, dpi,
                         PyBool_FromLong(info->is_cmyk), PyBool_FromLong(info->has_palette),
                         PyBool_FromLong(info->has_profile), PyBool_FromLong(info->has_exif),
                         PyBool_FromLong(info->has_xmp), PyBool_FromLong(info->has_iptc),
                         PyBool_FromLong(info->has_gps));
}

static bool inspect(struct image_call *call, const cuimg_loader_input *file, uint64_t place,
                    cuimg_file_info *info) {
    const cuimg_load_options *options = reading_of(call, file, place);
    const bool check = call->options.check;
    return file->data
               ? cuimg_inspect_memory(call->context, file->data, file->size, options, check, info,
                                      &call->error)
               : cuimg_inspect(call->context, file->path, options, check, info, &call->error);
}

PyObject *core_info(PyObject *module, PyObject *args) {
    cuimg_loader_input file;
    PyObject *keywords;
    struct image_call call;
    if (!PyArg_ParseTuple(args, "O&O!", to_source, &file, &PyDict_Type, &keywords) ||
        !begin_call(&call, CALL_INFO, keywords))
        return NULL;
    cuimg_file_info info;
    return end_call(&call, inspect(&call, &file, 0, &info), file.path) ? new_info(&info) : NULL;
}

PyObject *core_next_page(PyObject *module, PyObject *args) {
    cuimg_loader_input file;
    unsigned long long place;
    PyObject *keywords;
    struct image_call call;
    if (!PyArg_ParseTuple(args, "O&KO!", to_source, &file, &place, &PyDict_Type, &keywords) ||
        !begin_call(&call, CALL_LOAD, keywords))
        return NULL;
    cuimg_file_info info;
    return end_call(&call, inspect(&call, &file, place, &info), file.path)
               ? PyLong_FromUnsignedLongLong(info.next_page)
               : NULL;
}

PyObject *core_save(PyObject *module, PyObject *args) {
    cuimg_image image;
    const char *path;
    PyObject *keywords;
    struct image_call call;
    if (!PyArg_ParseTuple(args, "O&yO!", borrow_image, &image, &path, &PyDict_Type, &keywords) ||
        !begin_call(&call, CALL_SAVE, keywords))
        return NULL;
    const bool ok = cuimg_save(call.context, &image, path, &call.options.runner.save, &call.error);
    return end_call(&call, ok, path) ? Py_NewRef(Py_None) : NULL;
}

PyObject *core_encode(PyObject *module, PyObject *args) {
    cuimg_image image;
    PyObject *keywords;
    struct image_call call;
    if (!PyArg_ParseTuple(args, "O&O!", borrow_image, &image, &PyDict_Type, &keywords) ||
        !begin_call(&call, CALL_ENCODE, keywords))
        return NULL;
    void *data = NULL;
    size_t size = 0;
    const bool ok = cuimg_save_memory(call.context, &image, &call.options.runner.save, &data, &size,
                                      &call.error);
    PyObject *bytes =
        end_call(&call, ok, NULL) ? PyBytes_FromStringAndSize(data, (Py_ssize_t)size) : NULL;
    free(data);
    return bytes;
}

/* An array, or else a file. */
struct comparand {
    cuimg_loader_input file;
    cuimg_image image;
    cuimg_warnings warnings;
};

static int to_comparand(PyObject *object, void *result) {
    struct comparand *comparand = result;
    return PyCapsule_CheckExact(object) ? borrow_image(object, &comparand->image)
                                        : to_source(object, &comparand->file);
}

static bool load_comparand(struct image_call *call, struct comparand *comparand) {
    const cuimg_loader_input *file = &comparand->file;
    cuimg_load_options options = call->options.runner.load;
    options.exact = true;
    options.warnings = &comparand->warnings;
    if (file->path)
        return cuimg_load(call->context, file->path, &options, &comparand->image, &call->error);
    return !file->data || cuimg_load_memory(call->context, file->data, file->size, &options,
                                            &comparand->image, &call->error);
}

/* An array has no maxval to differ in. */
static bool compare(struct image_call *call, cuimg_image a, cuimg_image b,
                    cuimg_difference *difference) {
    if (a.shape.sample == b.shape.sample && a.shape.channels == b.shape.channels) {
        a.shape.maxval = a.owner ? a.shape.maxval : b.shape.maxval;
        b.shape.maxval = b.owner ? b.shape.maxval : a.shape.maxval;
    }
    return cuimg_compare_with(call->context, &a, &b, &call->options.compare, difference, NULL,
                              &call->error);
}

static PyObject *new_difference(const cuimg_difference *d) {
    PyObject *first_non_finite =
        d->non_finite ? Py_BuildValue("LL", (long long)d->non_finite_x, (long long)d->non_finite_y)
                      : Py_NewRef(Py_None);
    return Py_BuildValue("ddL(LL)dddLLN", d->max_diff, d->mean_diff, (long long)d->differing_pixels,
                         (long long)d->worst_x, (long long)d->worst_y, d->psnr, d->ssim, d->range,
                         (long long)d->pixels_beyond, (long long)d->non_finite, first_non_finite);
}

PyObject *core_compare(PyObject *module, PyObject *args) {
    struct comparand a = {0}, b = {0};
    PyObject *keywords;
    struct image_call call;
    if (!PyArg_ParseTuple(args, "O&O&O!", to_comparand, &a, to_comparand, &b, &PyDict_Type,
                          &keywords) ||
        !begin_call(&call, CALL_COMPARE, keywords))
        return NULL;
    cuimg_difference difference = {0};
    const bool ok = load_comparand(&call, &a) && load_comparand(&call, &b) &&
                    compare(&call, a.image, b.image, &difference);
    cuimg_image_free(&a.image);
    cuimg_image_free(&b.image);
    return end_call(&call, ok, NULL) && issue_warnings(a.file.path, &a.warnings) &&
                   issue_warnings(b.file.path, &b.warnings)
               ? new_difference(&difference)
               : NULL;
}
