#include "python/module.h"

#include "python/handles.h"

static PyMethodDef functions[] = {
    {"parse", core_parse, METH_VARARGS, NULL},
    {"load", core_load, METH_VARARGS, NULL},
    {"info", core_info, METH_VARARGS, NULL},
    {"next_page", core_next_page, METH_VARARGS, NULL},
    {"save", core_save, METH_VARARGS, NULL},
    {"encode", core_encode, METH_VARARGS, NULL},
    {"compare", core_compare, METH_VARARGS, NULL},
    {"apply", core_apply, METH_VARARGS, NULL},
    {"read", core_read, METH_VARARGS, NULL},
    {"is_complete", core_is_complete, METH_VARARGS, NULL},
    {"export", core_export, METH_VARARGS, NULL},
    {"convert", core_convert, METH_VARARGS, NULL},
    {"loader", core_loader, METH_VARARGS, NULL},
    {"set_items", core_set_items, METH_VARARGS, NULL},
    {"item_path", core_item_path, METH_VARARGS, NULL},
    {"begin", core_begin, METH_VARARGS, NULL},
    {"next_batch", core_next_batch, METH_VARARGS, NULL},
    {0},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "cuimg._core", .m_size = -1,
                                 .m_methods = functions};

PyMODINIT_FUNC PyInit__core(void);

PyMODINIT_FUNC PyInit__core(void) {
    PyObject *module = watch_for_forks() ? PyModule_Create(&definition) : NULL;
    if (module && (PyModule_AddStringConstant(module, "version", cuimg_version()) != 0 ||
                   PyModule_AddIntConstant(module, "first_page", CUIMG_FIRST_PAGE) != 0))
        Py_CLEAR(module);
    return module;
}
