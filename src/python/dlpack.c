#include "python/dlpack.h"

#include "python/errors.h"

/* The binary interface, which the standard fixes for each major version. */
enum { DL_MAJOR_VERSION = 1 };
enum { DL_CPU = 1, DL_CUDA = 2, DL_CUDA_HOST = 3, DL_CUDA_MANAGED = 13 };
enum { DL_INT = 0, DL_UINT = 1, DL_FLOAT = 2, DL_BFLOAT = 4, DL_COMPLEX = 5, DL_BOOL = 6 };

struct dl_type {
    uint8_t code, bits;
    uint16_t lanes;
};

struct dl_tensor {
    void *data;
    int32_t device_type, device_index;
    int32_t rank;
    struct dl_type type;
    int64_t *shape, *strides; /* in elements; no strides mean a dense array */
    uint64_t byte_offset;
};

struct dl_unversioned {
    struct dl_tensor tensor;
    void *manager;
    void (*deleter)(struct dl_unversioned *self);
};

struct dl_versioned {
    uint32_t major, minor;
    void *manager;
    void (*deleter)(struct dl_versioned *self);
    uint64_t flags;
    struct dl_tensor tensor;
};

static const char UNVERSIONED[] = "dltensor", VERSIONED[] = "dltensor_versioned";

static const struct dl_type TYPES[] = {[CUIMG_ELEMENT_U8] = {DL_UINT, 8, 1},
                                       [CUIMG_ELEMENT_U16] = {DL_UINT, 16, 1},
                                       [CUIMG_ELEMENT_F32] = {DL_FLOAT, 32, 1},
                                       [CUIMG_ELEMENT_F16] = {DL_FLOAT, 16, 1},
                                       [CUIMG_ELEMENT_BF16] = {DL_BFLOAT, 16, 1}};

static const struct dl_tensor *open_capsule(PyObject *capsule) {
    if (!PyCapsule_IsValid(capsule, VERSIONED))
        return PyCapsule_GetPointer(capsule, UNVERSIONED);
    const struct dl_versioned *versioned = PyCapsule_GetPointer(capsule, VERSIONED);
    if (versioned->major == DL_MAJOR_VERSION)
        return &versioned->tensor;
    PyErr_Format(PyExc_BufferError, "cannot read version %u of DLPack", versioned->major);
    return NULL;
}

static bool refuse_type(struct dl_type type) {
    static const char *const FAMILIES[] = {
        [DL_INT] = "int",       [DL_UINT] = "uint",       [DL_FLOAT] = "float",
        [DL_BFLOAT] = "bfloat", [DL_COMPLEX] = "complex", [DL_BOOL] = "bool"};
    const char *family = type.code <= DL_BOOL ? FAMILIES[type.code] : NULL;
    return refuse("an image's samples are uint8, uint16 or float32, not %s%d",
                  family ? family : "a type of width ", type.bits * type.lanes);
}

static bool find_sample(struct dl_type type, cuimg_sample *sample) {
    for (*sample = CUIMG_U8; *sample <= CUIMG_F64; ++*sample)
        if (type.code == (*sample < CUIMG_F32 ? DL_UINT : DL_FLOAT) && type.bits == 8 << *sample &&
            type.lanes == 1)
            return true;
    return refuse_type(type);
}

static bool check_axes(const struct dl_tensor *from) {
    if (from->rank != 2 && from->rank != 3)
        return refuse("an image has the axes H x W or H x W x C, and this array has %d",
                      from->rank);
    return from->rank == 2 || from->shape[2] <= CUIMG_MAX_CHANNELS ||
           refuse("an image is H x W x C with 1 to %d channels, not %lld x %lld x %lld; put the "
                  "channels last",
                  CUIMG_MAX_CHANNELS, (long long)from->shape[0], (long long)from->shape[1],
                  (long long)from->shape[2]);
}

/* Fills all of the tensor but its element. */
static bool describe(const struct dl_tensor *from, cuimg_tensor *tensor, cuimg_sample *sample) {
    if (!from || !check_axes(from) || !find_sample(from->type, sample))
        return false;
    const bool on_gpu = from->device_type == DL_CUDA || from->device_type == DL_CUDA_MANAGED;
    if (!on_gpu && from->device_type != DL_CPU && from->device_type != DL_CUDA_HOST)
        return refuse("the array is neither on the host nor on a CUDA GPU");
    *tensor = (cuimg_tensor){.data = from->data ? (char *)from->data + from->byte_offset : NULL,
                             .rank = from->rank,
                             .on_gpu = on_gpu,
                             .gpu_index = on_gpu ? from->device_index : 0};
    int64_t dense = 1;
    for (int axis = from->rank - 1; axis >= 0; axis--) {
        tensor->shape[axis] = from->shape[axis];
        /* That of an axis with one element may be anything. */
        tensor->strides[axis] =
            from->strides && from->shape[axis] > 1 ? from->strides[axis] : dense;
        dense *= from->shape[axis];
    }
    return true;
}

int borrow_tensor(PyObject *capsule, void *tensor) {
    const struct dl_tensor *from = open_capsule(capsule);
    cuimg_sample sample = CUIMG_U8;
    if (!describe(from, tensor, &sample))
        return false;
    ((cuimg_tensor *)tensor)->element = (cuimg_element)(CUIMG_ELEMENT_U8 + sample);
    return sample != CUIMG_F64 || refuse_type(from->type);
}

int borrow_image(PyObject *capsule, void *image) {
    cuimg_tensor tensor = {0};
    cuimg_sample sample = CUIMG_U8;
    if (!describe(open_capsule(capsule), &tensor, &sample))
        return false;
    const int channels = tensor.rank == 3 ? (int)tensor.shape[2] : 1;
    *(cuimg_image *)image =
        (cuimg_image){.shape = {tensor.shape[1], tensor.shape[0], channels, sample, 0},
                      .pixels = tensor.data,
                      .pitch = (size_t)tensor.strides[0] << sample};
    return true;
}

/* Consumers delete this on any thread, and even after Python has ended, so it needs no GIL. */
struct export {
    union {
        struct dl_unversioned unversioned;
        struct dl_versioned versioned;
    };
    cuimg_tensor tensor;
};

static void delete_export(struct export *export) {
    cuimg_tensor_free(&export->tensor);
    free(export);
}

static void delete_unversioned(struct dl_unversioned *self) {
    delete_export(self->manager);
}

static void delete_versioned(struct dl_versioned *self) {
    delete_export(self->manager);
}

/* A consumer renames the capsule when it takes over. */
static void delete_unless_consumed(PyObject *capsule) {
    const char *name = PyCapsule_GetName(capsule);
    if (PyCapsule_IsValid(capsule, VERSIONED) || PyCapsule_IsValid(capsule, UNVERSIONED))
        delete_export(PyCapsule_GetPointer(capsule, name));
}

PyObject *new_dlpack_capsule(const cuimg_tensor *tensor, bool versioned) {
    struct export *export = malloc(sizeof *export);
    if (!export)
        return PyErr_NoMemory();
    export->tensor = cuimg_tensor_share(tensor);
    const struct dl_tensor description = {.data = tensor->data,
                                          .device_type = tensor->on_gpu ? DL_CUDA : DL_CPU,
                                          .device_index = tensor->on_gpu ? tensor->gpu_index : 0,
                                          .rank = tensor->rank,
                                          .type = TYPES[tensor->element],
                                          .shape = export->tensor.shape,
                                          .strides = export->tensor.strides};
    if (versioned)
        export->versioned =
            (struct dl_versioned){DL_MAJOR_VERSION, 0, export, delete_versioned, 0, description};
    else
        export->unversioned = (struct dl_unversioned){description, export, delete_unversioned};
    PyObject *capsule =
        PyCapsule_New(export, versioned ? VERSIONED : UNVERSIONED, delete_unless_consumed);
    if (!capsule)
        delete_export(export);
    return capsule;
}
