/* A batch of files. It runs on a thread of its own, while the caller's attends to signals. */
#include "python/calls.h"

#include <pthread.h>
#include <stdatomic.h>

#include "python/errors.h"
#include "python/handles.h"

/* A copy of a file's result, so that the library's threads never wait for the GIL. */
struct outcome {
    struct outcome *next;
    cuimg_result result;
    cuimg_error error;
    cuimg_warnings warnings;
    char paths[];
};

struct conversion {
    cuimg_batch *batch;
    _Atomic(struct outcome *) outcomes;
    atomic_bool lost_outcomes;
    bool ok;
    cuimg_error error;
};

static void keep_outcome(void *user, const cuimg_result *result) {
    struct conversion *conversion = user;
    const size_t input_size = strlen(result->input) + 1, output_size = strlen(result->output) + 1;
    struct outcome *outcome = malloc(sizeof *outcome + input_size + output_size);
    if (!outcome) {
        conversion->lost_outcomes = true;
        return;
    }
    outcome->result = *result;
    outcome->result.input = memcpy(outcome->paths, result->input, input_size);
    outcome->result.output = memcpy(outcome->paths + input_size, result->output, output_size);
    outcome->result.warnings = memcpy(&outcome->warnings, result->warnings, sizeof(cuimg_warnings));
    if (result->error)
        outcome->result.error = memcpy(&outcome->error, result->error, sizeof(cuimg_error));
    outcome->next = conversion->outcomes;
    while (!atomic_compare_exchange_weak(&conversion->outcomes, &outcome->next, outcome)) {
    }
}

static void *run_batch(void *user) {
    struct conversion *conversion = user;
    conversion->ok =
        cuimg_batch_run(conversion->batch, keep_outcome, conversion, &conversion->error);
    return NULL;
}

/* The fields of an Outcome. */
static PyObject *new_outcome(const cuimg_result *result, const char *status) {
    const char *culprit = result->output_to_blame ? result->output : result->input;
    PyObject *error = result->error ? new_error(culprit, result->error) : Py_NewRef(Py_None);
    if (!error)
        return NULL;
    const double *x = result->transform[0], *y = result->transform[1];
    PyObject *transform = result->has_transform
                              ? Py_BuildValue("(ddd)(ddd)", x[0], x[1], x[2], y[0], y[1], y[2])
                              : Py_NewRef(Py_None);
    return Py_BuildValue("NNsNNN", PyUnicode_DecodeFSDefault(result->input),
                         PyUnicode_DecodeFSDefault(result->output), status, error,
                         new_warning_list(result->input, result->warnings), transform);
}

static void note_result(void *list, const cuimg_result *result) {
    if (!PyErr_Occurred())
        append_new(list, new_outcome(result, result->error ? "failed" : "ok"));
}

/* Empties the queue even after an exception. */
static void take_outcomes(struct conversion *conversion, PyObject *list) {
    struct outcome *next = atomic_exchange(&conversion->outcomes, NULL);
    for (struct outcome *outcome = next; outcome; outcome = next) {
        note_result(list, &outcome->result);
        next = outcome->next;
        free(outcome);
    }
}

static bool has_ended(pthread_t thread) {
    const double time = seconds_now() + SIGNAL_SECONDS;
    const struct timespec deadline = {(time_t)time, (long)(1e9 * (time - (double)(time_t)time))};
    release_gil();
    const bool ended = pthread_clockjoin_np(thread, NULL, CLOCK_MONOTONIC, &deadline) == 0;
    regain_gil();
    return ended;
}

static bool run(cuimg_batch *batch, PyObject *list) {
    struct conversion conversion = {.batch = batch};
    pthread_t thread;
    if (pthread_create(&thread, NULL, run_batch, &conversion) != 0)
        return raise_error(
            &(cuimg_error){.status = CUIMG_ERROR_MEMORY, .message = "cannot start a thread"});
    for (bool ended = false; !ended;) {
        ended = has_ended(thread);
        take_outcomes(&conversion, list);
        if (PyErr_Occurred() || PyErr_CheckSignals() != 0)
            cuimg_batch_cancel(batch);
    }
    if (!conversion.ok)
        raise_error(&conversion.error);
    else if (conversion.lost_outcomes)
        PyErr_NoMemory();
    return !PyErr_Occurred();
}

struct unmade_files {
    PyObject *list;
    const char *status;
};

static bool note_unmade(void *user, const cuimg_result *result) {
    const struct unmade_files *files = user;
    return append_new(files->list, new_outcome(result, files->status));
}

static bool list_unmade(const cuimg_batch *batch, bool up_to_date, PyObject *list) {
    struct unmade_files files = {list, up_to_date ? "skipped" : "planned"};
    cuimg_batch_list(batch, up_to_date, note_unmade, &files);
    return !PyErr_Occurred();
}

static bool list_plan(cuimg_batch *batch, PyObject *list) {
    if (list_unmade(batch, false, list))
        cuimg_batch_list_failures(batch, note_result, list);
    return !PyErr_Occurred();
}

static PyObject *run_or_list(cuimg_batch *batch, bool dry_run) {
    PyObject *list = PyList_New(0);
    const cuimg_batch_counts counts = cuimg_batch_count(batch);
    if (list && counts.found > 0 &&
        !(list_unmade(batch, true, list) && (dry_run ? list_plan(batch, list) : run(batch, list))))
        Py_CLEAR(list);
    return Py_BuildValue("NLL", list, (long long)counts.found, (long long)counts.passed_over);
}

static PyObject *plan_and_run(const cuimg_filter *filter, const struct options *options) {
    const bool dry_run = options->batch.dry_run;
    cuimg_runner_options setup = options->runner;
    setup.device = dry_run ? CUIMG_DEVICE_CPU : setup.device;
    setup.interrupted = signal_raised;
    cuimg_batch_options request = options->batch;
    request.transforms = true;
    cuimg_error error;
    release_gil();
    cuimg_runner *runner = cuimg_runner_create(filter, &setup, &error);
    cuimg_batch *batch = runner ? cuimg_batch_plan(runner, &request, &error) : NULL;
    const bool ready = batch && cuimg_runner_await_device(runner, &error);
    regain_gil();
    PyObject *report =
        ready && PyErr_CheckSignals() == 0 ? run_or_list(batch, dry_run) : raise_error(&error);
    release_gil();
    cuimg_batch_free(batch);
    cuimg_runner_free(runner);
    regain_gil();
    return report;
}

PyObject *core_convert(PyObject *module, PyObject *args) {
    const cuimg_filter *filter;
    PyObject *inputs, *keywords;
    const char *output;
    struct options options;
    if (!PyArg_ParseTuple(args, "O&O!yO!", to_filter, &filter, &PyTuple_Type, &inputs, &output,
                          &PyDict_Type, &keywords) ||
        !parse_options(keywords, CALL_CONVERT, &options))
        return NULL;
    cuimg_batch_options *batch = &options.batch;
    batch->output = output;
    batch->shard = options.shard;
    const bool ok = borrow_strings(inputs, &batch->inputs, &batch->input_count) &&
                    borrow_strings(options.exclude, &batch->exclude, &batch->exclude_count);
    PyObject *report = ok ? plan_and_run(filter, &options) : NULL;
    PyMem_Free((void *)batch->inputs);
    PyMem_Free((void *)batch->exclude);
    return report;
}
