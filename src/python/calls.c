#include "python/calls.h"

#include <time.h>

#include "python/errors.h"
#include "python/handles.h"

static _Thread_local PyThreadState *released; /* NULL on the library's own threads */
static _Thread_local double next_check;

double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void release_gil(void) {
    released = PyEval_SaveThread();
}

void regain_gil(void) {
    PyThreadState *state = released;
    released = NULL;
    PyEval_RestoreThread(state);
}

/* Seldom, since another thread may keep the GIL for milliseconds. */
bool signal_raised(void *user) {
    if (!released || seconds_now() < next_check)
        return false;
    regain_gil();
    const bool raised = PyErr_Occurred() || PyErr_CheckSignals() != 0;
    release_gil();
    next_check = seconds_now() + SIGNAL_SECONDS;
    return raised;
}

static void release_context(void *context) {
    cuimg_context_free(context);
}

PyObject *take_context(const struct options *options, cuimg_context **context) {
    static const struct handle_kind KIND = {"cuimg.context", release_context};
    static PyObject *last;
    static cuimg_context_options last_options;
    if (!last || is_inherited(last) || last_options.threads != options->runner.threads ||
        last_options.max_pixels != options->runner.max_pixels) {
        Py_CLEAR(last);
        last_options = (cuimg_context_options){.threads = options->runner.threads,
                                               .max_pixels = options->runner.max_pixels,
                                               .interrupted = signal_raised};
        cuimg_error error;
        cuimg_context *made = cuimg_context_create(&last_options, &error);
        last = made ? new_handle(&KIND, made) : raise_error(&error);
    }
    *context = last ? handle_object(&KIND, last) : NULL;
    return Py_XNewRef(last);
}
