#include "python/options.h"

#include "python/errors.h"

struct keyword;
typedef bool keyword_parser(const struct keyword *keyword, PyObject *value, void *field);

struct keyword {
    const char *name;
    int calls;
    size_t field;
    keyword_parser *parse;
    long long min, max; /* of a whole number */
};

static bool expected(const struct keyword *keyword, const char *what, PyObject *value) {
    PyErr_Clear();
    return refuse("%s must be %s, not %.200R", keyword->name, what, value);
}

static bool is_word(PyObject *value, const char *word) {
    return PyUnicode_Check(value) && PyUnicode_CompareWithASCIIString(value, word) == 0;
}

/* A string such as "no" would pass for true. */
static bool parse_flag(const struct keyword *keyword, PyObject *value, void *field) {
    const int truth = PyUnicode_Check(value) ? -1 : PyObject_IsTrue(value);
    *(bool *)field = truth > 0;
    return truth >= 0 || expected(keyword, "True or False", value);
}

static bool parse_count(const struct keyword *keyword, PyObject *value, void *field) {
    const long long number = *(int64_t *)field = PyLong_AsLongLong(value);
    if (!PyErr_Occurred() && number >= keyword->min && number <= keyword->max)
        return true;
    char range[96];
    snprintf(range, sizeof range, "a whole number from %lld to %lld", keyword->min, keyword->max);
    return expected(keyword, range, value);
}

static bool parse_int(const struct keyword *keyword, PyObject *value, void *field) {
    int64_t number;
    const bool ok = parse_count(keyword, value, &number);
    *(int *)field = (int)number;
    return ok;
}

/* PyTorch's seeds take all 64 bits. */
static bool parse_seed(const struct keyword *keyword, PyObject *value, void *field) {
    *(uint64_t *)field = PyLong_AsUnsignedLongLongMask(value);
    return !PyErr_Occurred() || expected(keyword, "a whole number", value);
}

static bool parse_real(const struct keyword *keyword, PyObject *value, void *field) {
    *(double *)field = PyFloat_AsDouble(value);
    return !PyErr_Occurred() || expected(keyword, "a number", value);
}

/* The package has made bytes of it. */
static bool parse_path(const struct keyword *keyword, PyObject *value, void *field) {
    return PyArg_Parse(value, "y", field);
}

/* The package has made a tuple of bytes of it. */
static bool parse_patterns(const struct keyword *keyword, PyObject *value, void *field) {
    *(PyObject **)field = value;
    return true;
}

static bool parse_format(const struct keyword *keyword, PyObject *value, void *field) {
    const char *text, **format = field;
    *format = PyArg_Parse(value, "s", &text) ? cuimg_format_named(text + (*text == '.')) : NULL;
    return *format || expected(keyword, cuimg_format_names(), value);
}

static bool parse_quality(const struct keyword *keyword, PyObject *value, void *field) {
    cuimg_save_options *save = field;
    save->keep_quality = is_word(value, "keep");
    return save->keep_quality || parse_int(keyword, value, &save->quality);
}

static bool parse_compression(const struct keyword *keyword, PyObject *value, void *field) {
    cuimg_save_options *save = field;
    save->use_zlib = true;
    return parse_int(keyword, value, &save->zlib_level);
}

static bool parse_subsampling(const struct keyword *keyword, PyObject *value, void *field) {
    int *subsampling = field;
    if (is_word(value, "420") || is_word(value, "4:2:0"))
        *subsampling = 420;
    else if (is_word(value, "444") || is_word(value, "4:4:4"))
        *subsampling = 444;
    else
        return parse_int(keyword, value, field) || expected(keyword, "420 or 444", value);
    return true;
}

static bool parse_strip(const struct keyword *keyword, PyObject *value, void *field) {
    cuimg_save_options *save = field;
    save->strip = save->strip_colour = is_word(value, "all");
    save->strip_gps = is_word(value, "gps");
    return save->strip || save->strip_gps || parse_flag(keyword, value, &save->strip) ||
           expected(keyword, "True, False, \"all\" or \"gps\"", value);
}

static bool scan_gpu(const char *text, int *index) {
    const char *digits = strncmp(text, "cuda:", 5) == 0 ? text + 5 : "";
    const size_t count = strspn(digits, "0123456789");
    *index = (int)strtol(digits, NULL, 10);
    return count > 0 && count < 6 && !digits[count];
}

/* str() of a torch.device is such a name. The package has given "cuda" its number. */
static bool parse_device(const struct keyword *keyword, PyObject *value, void *field) {
    cuimg_runner_options *runner = field;
    const bool may_choose = keyword->calls == CALL_CONVERT;
    PyObject *name = PyObject_Str(value);
    const char *text;
    bool ok = name && PyArg_Parse(name, "s", &text);
    if (ok && strcmp(text, "cpu") == 0)
        runner->device = CUIMG_DEVICE_CPU;
    else if (ok && scan_gpu(text, &runner->gpu_index))
        runner->device = CUIMG_DEVICE_CUDA;
    else
        ok = ok && may_choose && strcmp(text, "auto") == 0;
    Py_XDECREF(name);
    return ok || expected(keyword, may_choose ? "auto, cpu, cuda or cuda:N" : "cpu, cuda or cuda:N",
                          value);
}

static bool parse_shard(const struct keyword *keyword, PyObject *value, void *field) {
    cuimg_shard *shard = field;
    return (PyArg_Parse(value, "(ii)", &shard->index, &shard->count) && shard->index >= 0 &&
            shard->index < shard->count) ||
           expected(keyword, "(i, n) with i from 0 to n - 1", value);
}

static bool parse_layout(const struct keyword *keyword, PyObject *value, void *field) {
    *(bool *)field = is_word(value, "chw");
    return *(bool *)field || is_word(value, "hwc") ||
           expected(keyword, "\"hwc\" or \"chw\"", value);
}

const char *element_name(cuimg_element element) {
    static const char *const NAMES[] = {[CUIMG_ELEMENT_U8] = "uint8",
                                        [CUIMG_ELEMENT_U16] = "uint16",
                                        [CUIMG_ELEMENT_F32] = "float32",
                                        [CUIMG_ELEMENT_F16] = "float16",
                                        [CUIMG_ELEMENT_BF16] = "bfloat16"};
    return NAMES[element];
}

static bool parse_dtype(const struct keyword *keyword, PyObject *value, void *field) {
    cuimg_element *element = field;
    for (*element = CUIMG_ELEMENT_U8; *element <= CUIMG_ELEMENT_BF16; ++*element)
        if (is_word(value, element_name(*element)))
            return true;
    return expected(keyword, "uint8, uint16, float32, float16 or bfloat16", value);
}

/* The package has made a tuple of it. */
static bool parse_channels(const struct keyword *keyword, PyObject *value, void *field) {
    struct channel_values *channels = field;
    float *v = channels->values;
    channels->count = (int)PyTuple_Size(value);
    return (channels->count > 0 && PyArg_ParseTuple(value, "f|fff", v, v + 1, v + 2, v + 3)) ||
           expected(keyword, "a number, or one for each channel", value);
}

enum {
    RUNS = CALL_CONVERT | CALL_LOADER,
    READERS = CALL_LOAD | CALL_INFO | CALL_COMPARE | RUNS,
    WRITERS = CALL_SAVE | CALL_ENCODE | CALL_CONVERT,
    ALL = READERS | WRITERS | CALL_APPLY,
};

#define VALUE(name, parser) .field = offsetof(struct options, name), .parse = parser
#define FLAG(name) VALUE(name, parse_flag)
#define NUMBER(name, parser, least, most) VALUE(name, parser), .min = (least), .max = (most)

static const struct keyword KEYWORDS[] = {
    {"threads", ALL, NUMBER(runner.threads, parse_int, 1, 1024)},
    {"max_pixels", READERS | CALL_APPLY, NUMBER(runner.max_pixels, parse_count, 1, INT64_MAX)},
    {"seed", CALL_LOAD | CALL_APPLY | RUNS, VALUE(runner.seed, parse_seed)},
    {"labels", READERS | CALL_APPLY, FLAG(runner.load.labels)},
    {"no_orient", READERS, FLAG(runner.load.no_orient)},
    {"first_frame", READERS, FLAG(runner.load.first_frame)},
    {"check", CALL_INFO, FLAG(check)},

    {"format", WRITERS, VALUE(runner.save.format, parse_format)},
    {"quality", WRITERS, NUMBER(runner.save, parse_quality, 1, 100)},
    {"subsampling", WRITERS, NUMBER(runner.save.subsampling, parse_subsampling, 420, 444)},
    {"progressive", WRITERS, FLAG(runner.save.progressive)},
    {"lossless", WRITERS, FLAG(runner.save.lossless)},
    {"compression", WRITERS, NUMBER(runner.save, parse_compression, 0, 9)},
    {"strip", CALL_CONVERT, VALUE(runner.save, parse_strip)},
    {"overwrite", CALL_SAVE | CALL_CONVERT, FLAG(runner.save.overwrite)},

    {"max_diff", CALL_COMPARE, VALUE(compare.atol, parse_real)},
    {"rtol", CALL_COMPARE, VALUE(compare.rtol, parse_real)},
    {"range", CALL_COMPARE, VALUE(compare.range, parse_real)},
    {"ignore_border", CALL_COMPARE, NUMBER(compare.ignore_border, parse_count, 0, INT_MAX)},

    {"device", CALL_CONVERT, VALUE(runner, parse_device)},
    {"device", CALL_LOADER, VALUE(runner, parse_device)},
    {"gpu_memory", RUNS, NUMBER(runner.gpu_memory, parse_count, 1, INT64_MAX)},
    {"shard", RUNS, VALUE(shard, parse_shard)},
    {"exclude", RUNS, VALUE(exclude, parse_patterns)},

    {"resume", CALL_CONVERT, FLAG(batch.resume)},
    {"dry_run", CALL_CONVERT, FLAG(batch.dry_run)},
    {"files_from", CALL_CONVERT, VALUE(batch.list, parse_path)},
    {"null", CALL_CONVERT, FLAG(batch.nul_separated)},
    {"copy_others", CALL_CONVERT, FLAG(batch.copy_others)},
    {"pages", CALL_CONVERT, FLAG(runner.pages)},

    {"batch_size", CALL_LOADER, NUMBER(loader.batch_size, parse_count, 1, INT_MAX)},
    {"drop_last", CALL_LOADER, FLAG(loader.drop_last)},
    {"shuffle", CALL_LOADER, FLAG(loader.shuffle)},
    {"layout", CALL_LOADER, VALUE(loader.channels_first, parse_layout)},
    {"dtype", CALL_LOADER, VALUE(loader.element, parse_dtype)},
    {"mean", CALL_LOADER, VALUE(mean, parse_channels)},
    {"std", CALL_LOADER, VALUE(std, parse_channels)},
    {0},
};

bool parse_options(PyObject *keywords, enum call call, struct options *options) {
    *options = (struct options){0};
    PyObject *name, *value;
    for (Py_ssize_t place = 0; PyDict_Next(keywords, &place, &name, &value);) {
        const struct keyword *keyword = KEYWORDS;
        while (keyword->name && !(keyword->calls & (int)call && is_word(name, keyword->name)))
            keyword++;
        if (!keyword->name)
            return PyErr_Format(PyExc_TypeError, "unexpected keyword argument %R", name);
        if (value != Py_None && !keyword->parse(keyword, value, (char *)options + keyword->field))
            return false;
    }
    return true;
}

bool borrow_strings(PyObject *tuple, const char *const **array, int *count) {
    *count = tuple ? (int)PyTuple_Size(tuple) : 0;
    const char **strings = (const char **)PyMem_Malloc((size_t)*count * sizeof *strings);
    *array = strings;
    bool ok = strings || PyErr_NoMemory();
    for (int i = 0; ok && i < *count; i++)
        ok = PyArg_Parse(PyTuple_GetItem(tuple, i), "y", &strings[i]);
    return ok;
}
