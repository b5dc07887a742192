/* The loader and tensors on a GPU. The emulator does queued work as late as it may, so there a
 * missing wait between streams gives wrong bytes. */
#include "tests/kernels/fixture.h"
#include "tests/unit/loader_trial.h"
#include "tests/unit/tensor_trial.h"

static cudaStream_t new_stream(void) {
    cudaStream_t stream;
    assert_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
}

static void elements_follow_their_definitions(void **state) {
    try_all_elements(CUIMG_DEVICE_CUDA);
}

static void batches_are_those_of_the_cpu_whatever_the_memory(void **state) {
    enum { ROOM_FOR_LITTLE_MORE_THAN_A_BATCH = 40 << 10 };
    const char *steps = "rgb,crop=random,resize=9x9:filter=bilinear,flip=h:chance=0.5";
    struct trial trial = {.options = {.threads = 3,
                                      .batch_size = 5,
                                      .channels_first = true,
                                      .element = CUIMG_ELEMENT_F16,
                                      .shuffle = true,
                                      .skip_errors = true},
                          .is_random = true};
    add_mixed_files(&trial, 23);
    for (int i = 0; i < 3; i++)
        damage(&trial, 6 + i);
    start_trial(&trial, steps);
    const struct pass expected[] = {run_whole_epoch(&trial, 0), run_whole_epoch(&trial, 1)};
    trial.options.device = CUIMG_DEVICE_CUDA;
    for (uint64_t limited = 0; limited < 2; limited++) {
        trial.options.gpu_memory = limited * ROOM_FOR_LITTLE_MORE_THAN_A_BATCH;
        start_trial(&trial, steps);
        for (uint64_t epoch = 0; epoch < 2; epoch++) {
            const struct pass pass = run_whole_epoch(&trial, epoch);
            assert_true(same_pass(&pass, &expected[epoch]));
        }
    }
    trial.options.batch_size = 20;
    start_trial(&trial, steps);
    const struct pass refused = run_epoch(&trial, 0);
    assert_true(refused.outcome == CUIMG_LOADED_ERROR &&
                refused.error.remedy == CUIMG_REMEDY_MORE_GPU_MEMORY);
    end_trial(&trial);
}

static void a_batch_may_have_more_images_than_a_launch(void **state) {
    struct trial trial = {.options = {.device = CUIMG_DEVICE_CUDA, .single_epoch = true}};
    while (trial.count < 131)
        add_file(&trial, (cuimg_shape){3, 2, 3, CUIMG_U8, 0}, "pnm");
    start_trial(&trial, "copy");
    assert_int_equal(run_whole_epoch(&trial, 0).count, 131);
    end_trial(&trial);
}

/* Queues a copy on a stream of its own, and at once gets rid of the stream and the tensor. */
static void consume(cuimg_tensor *tensor, void *to) {
    cudaStream_t stream = new_stream();
    assert_true(cuimg_tensor_hand_to(tensor, stream, NULL));
    assert_cuda(
        cudaMemcpyAsync(to, tensor->data, tensor_size(tensor), cudaMemcpyDeviceToDevice, stream));
    assert_cuda(cudaStreamDestroy(stream));
    cuimg_tensor_free(tensor);
}

static int count_distinct(void *const *addresses, int count) {
    int distinct = 0;
    for (int i = 0; i < count; i++) {
        int first = 0;
        while (addresses[first] != addresses[i])
            first++;
        distinct += first == i;
    }
    return distinct;
}

static void a_freed_batch_is_used_again_only_after_its_consumer(void **state) {
    enum { BATCHES = 12, SIDE = 4, BYTES = SIDE * SIDE };
    struct trial trial = {.options = {.device = CUIMG_DEVICE_CUDA, .batch_size = 1}};
    while (trial.count < BATCHES)
        add_file(&trial, (cuimg_shape){SIDE, SIDE, 1, CUIMG_U8, 0}, "pnm");
    start_trial(&trial, "copy");
    uint8_t *copies = device_memory((size_t)BATCHES * BYTES), found[BATCHES][BYTES];
    void *addresses[BATCHES];
    cuimg_tensor form;
    cuimg_loader_begin(trial.loader, 0);
    for (ptrdiff_t i = 0; i < BATCHES; i++) {
        cuimg_minibatch batch;
        assert_int_equal(cuimg_loader_next(trial.loader, -1, &batch, NULL), CUIMG_LOADED_BATCH);
        form = batch.images;
        addresses[i] = form.data;
        consume(&batch.images, copies + i * BYTES);
    }
    assert_cuda(cudaDeviceSynchronize());
    device_download(found, copies, sizeof found);
    for (int i = 0; i < BATCHES; i++)
        check_item(&trial, &form, found[i], 0, i);
    assert_true(count_distinct(addresses, BATCHES) <= 3);
    device_free(copies);
    end_trial(&trial);
}

#ifdef CUIMG_EMULATED
/* Only here, since a real GPU is shared with the other tests. */
static void the_loader_stays_within_its_memory_and_gives_all_back(void **state) {
    enum { LIMIT = 256 << 10 };
    struct trial trial = {.options = {.device = CUIMG_DEVICE_CUDA,
                                      .gpu_memory = LIMIT,
                                      .batch_size = 4,
                                      .element = CUIMG_ELEMENT_F16}};
    while (trial.count < MOST_ITEMS)
        add_file(&trial, (cuimg_shape){30, 30, 3, CUIMG_U8, 0}, "pnm");
    size_t before, now, total;
    assert_cuda(cudaMemGetInfo(&before, &total));
    start_trial(&trial, "copy");
    cuimg_loader_begin(trial.loader, 0);
    cuimg_minibatch batch, previous = {0};
    for (int i = 0; i < MOST_ITEMS / 8; i++, previous = batch) {
        assert_int_equal(cuimg_loader_next(trial.loader, -1, &batch, NULL), CUIMG_LOADED_BATCH);
        assert_cuda(cudaMemGetInfo(&now, &total));
        assert_true(before - now <= LIMIT);
        cuimg_tensor_free(&previous.images);
    }
    end_trial(&trial);
    cuimg_tensor_free(&previous.images);
    assert_cuda(cudaMemGetInfo(&now, &total));
    assert_int_equal(now, before);
}

static void a_model_may_take_nearly_all_memory_after_the_loader_is_made(void **state) {
    enum { LEFT = 256 << 10 };
    struct trial trial = {.options = {.device = CUIMG_DEVICE_CUDA, .batch_size = 4}};
    while (trial.count < MOST_ITEMS)
        add_file(&trial, (cuimg_shape){30, 30, 3, CUIMG_U8, 0}, "pnm");
    start_trial(&trial, "copy");
    size_t unused, total;
    assert_cuda(cudaMemGetInfo(&unused, &total));
    void *model;
    assert_cuda(cudaMalloc(&model, unused - LEFT));
    assert_int_equal(run_whole_epoch(&trial, 0).count, MOST_ITEMS);
    end_trial(&trial);
    assert_cuda(cudaFree(model));
}
#endif

static void any_strides_give_what_a_dense_copy_does(void **state) {
    void *noise = make_noise(), *memory = device_upload(noise, NOISE_BYTES);
    cudaStream_t stream = new_stream();
    try_all_views(noise, memory, true, stream);
    assert_cuda(cudaStreamDestroy(stream));
    device_free(memory);
    free(noise);
}

static void results_and_tables_pass_safely_between_streams(void **state) {
    enum { ROUNDS = 12, SIDE = 8, BYTES = SIDE * SIDE };
    uint8_t *noise = make_noise(), *memory = device_upload(noise, NOISE_BYTES);
    uint8_t *copies = device_memory((size_t)ROUNDS * BYTES), found[ROUNDS][BYTES];
    cuimg_filter *filter = cuimg_filter_parse("resize=200%,blur=1", NULL);
    cudaStream_t streams[] = {new_stream(), new_stream()};
    void *addresses[ROUNDS];
    cuimg_tensor image = {NULL,      CUIMG_ELEMENT_U8, 2, {SIDE / 2, SIDE / 2},
                          {SIDE, 1}, .on_gpu = true};
    cuimg_tensor result;
    for (ptrdiff_t i = 0; i < ROUNDS; i++) {
        image.data = memory + i;
        assert_true(cuimg_filter_tensor(NULL, filter, &image,
                                        &(cuimg_tensor_options){.stream = streams[i % 3 > 0]},
                                        &result, NULL));
        addresses[i] = result.data;
        consume(&result, copies + i * BYTES);
    }
    assert_cuda(cudaStreamSynchronize(streams[1]));
    assert_cuda(cudaDeviceSynchronize());
    device_download(found, copies, sizeof found);
    image.on_gpu = false;
    for (int i = 0; i < ROUNDS; i++) {
        image.data = noise + i;
        assert_true(cuimg_filter_tensor(NULL, filter, &image, NULL, &result, NULL));
        assert_memory_equal(found[i], result.data, BYTES);
        cuimg_tensor_free(&result);
    }
    assert_true(count_distinct(addresses, ROUNDS) < ROUNDS / 2);
    for (int i = 0; i < 2; i++)
        assert_cuda(cudaStreamDestroy(streams[i]));
    cuimg_filter_free(filter);
    device_free(copies);
    device_free(memory);
    free(noise);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(elements_follow_their_definitions),
        cmocka_unit_test(batches_are_those_of_the_cpu_whatever_the_memory),
        cmocka_unit_test(a_batch_may_have_more_images_than_a_launch),
        cmocka_unit_test(a_freed_batch_is_used_again_only_after_its_consumer),
#ifdef CUIMG_EMULATED
        cmocka_unit_test(the_loader_stays_within_its_memory_and_gives_all_back),
        cmocka_unit_test(a_model_may_take_nearly_all_memory_after_the_loader_is_made),
#endif
        cmocka_unit_test(any_strides_give_what_a_dense_copy_does),
        cmocka_unit_test(results_and_tables_pass_safely_between_streams),
    };
    return run_kernel_tests(tests);
}
