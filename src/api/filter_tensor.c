/* Filters on tensors of any strides, on the host or on a GPU. */
#include "api/context.h"
#include "api/filter.h"
#include "api/pixels.h"
#include "api/tensors.h"
#include "backend/cpu/tensor.h"
#include "plan/tiles.h"

struct call {
    cuimg_context *context;
    const cuimg_filter *filter;
    struct strided_image image;
    struct store *store;               /* NULL on the host */
    const struct known_stream *stream; /* likewise */
};

static bool import_tensor(const cuimg_tensor *tensor, struct strided_image *image,
                          cuimg_error *error) {
    if (tensor->rank != 2 && tensor->rank != 3)
        return fail(
            error, CUIMG_ERROR_USAGE,
            "an image is height x width, or height x width x channels, but this has %d axes",
            tensor->rank);
    if (tensor->element < CUIMG_ELEMENT_U8 || tensor->element > CUIMG_ELEMENT_F32)
        return fail(error, CUIMG_ERROR_USAGE, "an image's samples are uint8, uint16 or float32");
    const int64_t channels = tensor->rank == 3 ? tensor->shape[2] : 1;
    const cuimg_shape shape = {tensor->shape[1], tensor->shape[0],
                               (int)clamp64(channels, 0, INT32_MAX),
                               (cuimg_sample)(tensor->element - 1), 0};
    if (!import_shape(shape, &image->shape, error) ||
        !import_view(image->shape, tensor->data, 0, &(struct view){0}, error))
        return false;
    /* The stride of an axis of length 1 means nothing. */
    const int64_t size = sample_bytes(image->shape.layout.type);
    image->data = tensor->data;
    image->channel_stride = size * (channels > 1 ? tensor->strides[2] : 1);
    image->pixel_stride = size * (shape.width > 1 ? tensor->strides[1] : channels);
    image->row_stride = size * (shape.height > 1 ? tensor->strides[0] : channels * shape.width);
    return true;
}

static size_t dense_size(struct shape shape) {
    return (size_t)(row_bytes(shape) * shape.height);
}

/* Copies the input only if its rows are not as the operations take them. */
static bool view_input(const struct call *call, struct view *view, struct block **copy,
                       cuimg_error *error) {
    const struct strided_image *image = &call->image;
    const struct shape shape = image->shape;
    if (image->channel_stride == sample_bytes(shape.layout.type) &&
        image->pixel_stride == pixel_bytes(shape.layout) && image->row_stride >= row_bytes(shape)) {
        *view = whole_view(shape, (void *)image->data, image->row_stride);
        return true;
    }
    *copy = block_take(call->store, dense_size(shape), call->stream, error);
    if (!*copy)
        return false;
    *view = whole_view(shape, (*copy)->data, row_bytes(shape));
    if (call->stream)
        return gpu_make_dense(store_gpu(call->store), call->stream->handle, image, view->data,
                              error);
    cpu_make_dense(image, view->data, context_pool(call->context));
    return true;
}

/* Puts the plan back. */
static struct block *make_result(const struct call *call, const struct plan *plan,
                                 cuimg_error *error) {
    struct block *copy = NULL;
    struct block *result = block_take(call->store, dense_size(plan->out), call->stream, error);
    struct plan_run run = {.plan = plan};
    bool ok = result && view_input(call, &run.in, &copy, error);
    if (ok)
        run.out = whole_view(plan->out, result->data, row_bytes(plan->out));
    if (ok && call->stream) {
        ok = resident_run(call->filter->resident, call->store, call->stream, run, error) &&
             block_mark_filled(result, call->stream, error);
    } else {
        struct row_source rows = resident_rows(plan->in, run.in);
        ok = ok && run_plan(call->context, plan, &rows, &run.out, error);
        plan_cache_put_back(call->filter->plans, plan);
    }
    block_release(copy);
    if (ok)
        return result;
    block_release(result);
    return NULL;
}

bool cuimg_filter_tensor(cuimg_context *context, const cuimg_filter *filter,
                         const cuimg_tensor *image, const cuimg_tensor_options *options,
                         cuimg_tensor *result, cuimg_error *error) {
    error = OR_ZEROS(cuimg_error, error);
    options = OR_ZEROS(cuimg_tensor_options, options);
    struct known_stream stream;
    struct call call = {context, filter, .stream = image->on_gpu ? &stream : NULL};
    if (!check_one_result(filter->chain, error) || !import_tensor(image, &call.image, error))
        return false;
    if (image->on_gpu &&
        !((call.store = resident_store(filter->resident, image->gpu_index, error)) &&
          import_stream(call.store, options->stream, &stream, error) &&
          (!image->owner || block_hand_to((struct block *)image->owner, &stream, error))))
        return false;
    const struct plan_request request = {.in = call.image.shape,
                                         .backend =
                                             image->on_gpu ? BACKEND_GPU : context_backend(context),
                                         .max_pixels = context_max_pixels(context),
                                         .labels = options->labels,
                                         .draw = item_draw(options->seed, 0)};
    const struct plan *plan = plan_cache_take(filter->plans, &request, error);
    if (!plan)
        return false;
    const struct shape out = plan->out;
    struct block *block = make_result(&call, plan, error);
    if (!block)
        return false;
    const bool had_one_channel = image->rank == 3 && image->shape[2] == 1;
    *result = (cuimg_tensor){.element = (cuimg_element)(out.layout.type + 1),
                             .rank = out.layout.channels > 1 || had_one_channel ? 3 : 2,
                             .shape = {out.height, out.width, out.layout.channels},
                             .on_gpu = image->on_gpu,
                             .gpu_index = image->gpu_index};
    export_block(block, result);
    return true;
}
