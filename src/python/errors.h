/* The library's errors and warnings as those of cuimg/_errors.py. */
#pragma once

#include "python/module.h"

/* A new exception, whose message starts with `path` unless that is NULL. */
PyObject *new_error(const char *path, const cuimg_error *error);

/* Returns NULL. An exception that is already set, by a signal's handler, is the cause and stays. */
PyObject *raise_error(const cuimg_error *error);
PyObject *raise_error_about(const char *path, const cuimg_error *error);

/* Raises cuimg.UsageError, from a format of PyUnicode_FromFormat(). Returns false. */
bool refuse(const char *format, ...);

/* A list of the messages, each after `path` unless that is NULL. */
PyObject *new_warning_list(const char *path, const cuimg_warnings *warnings);

/* Warns on behalf of whoever called the package. Fails where warnings are errors. */
bool issue_warnings(const char *path, const cuimg_warnings *warnings);
