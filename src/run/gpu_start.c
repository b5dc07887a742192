#include "run/gpu_start.h"

struct executor *open_gpu_executor(struct gpu_start *start, cuimg_error *error) {
    start->gpu = gpu_open(&start->options, error);
    return start->gpu ? gpu_executor_create(start->gpu, start->timing, error) : NULL;
}

static void *open_now(void *argument) {
    struct gpu_start *start = argument;
    struct span span;
    span_begin(&span, start->timing, "GPU start-up");
    start->executor = start->open(start, &start->error);
    span_end(&span);
    start->finished = true;
    return NULL;
}

bool gpu_start_begin(struct gpu_start *start) {
    if (start->begun)
        return false;
    pthread_mutex_lock(&start->lock);
    const bool first = !atomic_exchange(&start->begun, true);
    if (first) {
        start->has_thread = pthread_create(&start->thread, NULL, open_now, start) == 0;
        if (!start->has_thread)
            open_now(start);
    }
    pthread_mutex_unlock(&start->lock);
    return first;
}

struct executor *gpu_start_await(struct gpu_start *start) {
    gpu_start_begin(start);
    pthread_mutex_lock(&start->lock);
    if (start->has_thread)
        pthread_join(start->thread, NULL);
    start->has_thread = false;
    pthread_mutex_unlock(&start->lock);
    return start->executor;
}

void gpu_start_close(struct gpu_start *start) {
    if (!start->begun)
        return;
    if (gpu_start_await(start))
        start->executor->destroy(start->executor);
    gpu_close(start->gpu);
}
