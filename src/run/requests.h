/* The requests that callers have submitted to a runner, and the results that they have yet to
 * collect. A thread of its own drains it whenever it has any. */
#pragma once

#include "run/runner.h"

/* The start of something larger, which stands for an item from its submission to its collection. */
struct request {
    struct request *next;
};

struct request_list {
    struct request *first, *last;
};

struct requests {
    struct source source;
    struct runner *runner;
    /* The item for a request whose turn has come; or NULL, having finished the request. */
    struct item *(*begin)(struct requests *requests, struct request *request);

    pthread_mutex_t lock;
    pthread_cond_t submitted, finished;
    struct request_list waiting, done;
    atomic_int_fast64_t unfinished;
    atomic_int idle_threads;
    /* A thread that leaves a drain cannot return to it. So once one has, all do, and what has been
     * submitted since waits for the next. */
    bool drain_is_ending;
    bool has_thread, closing;
    pthread_t thread;
};

void requests_init(struct requests *requests, struct runner *runner,
                   struct item *(*begin)(struct requests *requests, struct request *request));
/* Waits until every request has finished. Their results can still be collected. */
void requests_close(struct requests *requests);

bool request_submit(struct requests *requests, struct request *request, cuimg_error *error);
/* Takes back the next that has not begun, for the caller to finish; or NULL. */
struct request *request_withdraw(struct requests *requests);
void request_finish(struct requests *requests, struct request *request);
/* As cuimg_runner_collect(). */
struct request *request_collect(struct requests *requests, double seconds);
