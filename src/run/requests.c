#include "run/requests.h"

#include "core/deadline.h"

static void append(struct request_list *list, struct request *request) {
    request->next = NULL;
    *(list->first ? &list->last->next : &list->first) = request;
    list->last = request;
}

static struct request *take_first(struct request_list *list) {
    struct request *request = list->first;
    if (request)
        list->first = request->next;
    return request;
}

static struct request *take_waiting(struct requests *requests, bool for_drain) {
    pthread_mutex_lock(&requests->lock);
    struct request *request =
        for_drain && requests->drain_is_ending ? NULL : take_first(&requests->waiting);
    requests->source.left -= request != NULL;
    pthread_mutex_unlock(&requests->lock);
    return request;
}

struct request *request_withdraw(struct requests *requests) {
    return take_waiting(requests, false);
}

static struct item *next_item(struct source *source) {
    struct requests *requests = (struct requests *)source;
    struct item *item = NULL;
    for (struct request *request;
         !item && source->left > 0 && (request = take_waiting(requests, true));)
        item = requests->begin(requests, request);
    return item;
}

static bool has_news(void *context) {
    const struct requests *requests = context;
    return requests->source.left > 0 || requests->unfinished == 0;
}

static bool await_requests(struct source *source) {
    struct requests *requests = (struct requests *)source;
    requests->idle_threads++;
    pool_await(requests->runner->pool, has_news, requests);
    requests->idle_threads--;
    pthread_mutex_lock(&requests->lock);
    const bool ends = requests->drain_is_ending |= requests->unfinished == 0;
    pthread_mutex_unlock(&requests->lock);
    return !ends;
}

void requests_init(struct requests *requests, struct runner *runner,
                   struct item *(*begin)(struct requests *requests, struct request *request)) {
    *requests = (struct requests){.source = {.next = next_item, .await = await_requests},
                                  .runner = runner,
                                  .begin = begin,
                                  .lock = PTHREAD_MUTEX_INITIALIZER,
                                  .submitted = PTHREAD_COND_INITIALIZER,
                                  .finished = PTHREAD_COND_INITIALIZER};
}

static void *drain_when_due(void *context) {
    struct requests *requests = context;
    for (;;) {
        pthread_mutex_lock(&requests->lock);
        while (!requests->waiting.first && !requests->closing)
            pthread_cond_wait(&requests->submitted, &requests->lock);
        const bool has_work = requests->waiting.first;
        requests->drain_is_ending = false;
        pthread_mutex_unlock(&requests->lock);
        if (!has_work)
            return NULL;
        runner_drain(requests->runner, &requests->source, INT64_MAX);
    }
}

void requests_close(struct requests *requests) {
    pthread_mutex_lock(&requests->lock);
    requests->closing = true;
    pthread_cond_signal(&requests->submitted);
    pthread_mutex_unlock(&requests->lock);
    if (requests->has_thread)
        pthread_join(requests->thread, NULL);
}

static void wake_idle_threads(const struct requests *requests) {
    if (requests->idle_threads > 0)
        pool_notify(requests->runner->pool);
}

bool request_submit(struct requests *requests, struct request *request, cuimg_error *error) {
    pthread_mutex_lock(&requests->lock);
    requests->has_thread = requests->has_thread ||
                           pthread_create(&requests->thread, NULL, drain_when_due, requests) == 0;
    const bool ok = requests->has_thread;
    if (ok) {
        append(&requests->waiting, request);
        requests->unfinished++;
        requests->source.left++;
        pthread_cond_signal(&requests->submitted);
    }
    pthread_mutex_unlock(&requests->lock);
    wake_idle_threads(requests);
    return ok || fail(error, CUIMG_ERROR_MEMORY, "cannot start a thread, for want of memory");
}

void request_finish(struct requests *requests, struct request *request) {
    pthread_mutex_lock(&requests->lock);
    append(&requests->done, request);
    const bool was_last = --requests->unfinished == 0;
    pthread_cond_broadcast(&requests->finished);
    pthread_mutex_unlock(&requests->lock);
    if (was_last)
        wake_idle_threads(requests);
}

struct request *request_collect(struct requests *requests, double seconds) {
    const struct timespec deadline = deadline_after(seconds);
    pthread_mutex_lock(&requests->lock);
    while (!requests->done.first && requests->unfinished > 0 &&
           pthread_cond_clockwait(&requests->finished, &requests->lock, CLOCK_MONOTONIC,
                                  &deadline) == 0)
        continue;
    struct request *request = take_first(&requests->done);
    pthread_mutex_unlock(&requests->lock);
    return request;
}
