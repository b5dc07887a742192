#include "backend/small_pages.h"

#include <pthread.h>

#include "plan/tiles.h"

enum {
    /* As the file stores it. A larger page has strips enough for the threads. */
    SMALL_PAGE_BITS = 8 * (2 << 20),
    MOST_PAGE_MEMORY = 32 << 20,
};

struct page_run {
    struct job *job; /* whose page is the last that has had its turn */
    uint64_t page_memory;

    pthread_mutex_t lock;
    pthread_cond_t turn_passed;
    uint64_t next;  /* where the next page to be taken lies; 0 if none is to be */
    int64_t number; /* of that */
    bool stopped, failed;
};

struct page {
    struct job job;
    struct page_run *run;
    bool has_turn;
};

/* Its result is held until its turn. */
static uint64_t memory_for(const struct job *job) {
    const struct shape result = job->plan->out;
    return job->decoder.held_bytes + job_band_bytes(job, NULL) + job_encoding_bytes(job) +
           (uint64_t)(row_bytes(result) * result.height);
}

static bool is_small(const struct job *job, uint64_t most_memory) {
    const struct shape shape = job->plan->in;
    return shape.width * shape.height <=
               SMALL_PAGE_BITS / (shape.layout.channels * job->decoder.stored_bits) &&
           memory_for(job) <= most_memory;
}

static bool await_turn(void *context, cuimg_error *error) {
    struct page *page = context;
    struct page_run *run = page->run;
    pthread_mutex_lock(&run->lock);
    while (!run->stopped && run->job->page + 1 < page->job.page)
        pthread_cond_wait(&run->turn_passed, &run->lock);
    page->has_turn = !run->stopped;
    pthread_mutex_unlock(&run->lock);
    return page->has_turn || fail(error, CUIMG_ERROR_CANCELLED, "an earlier page has failed");
}

/* Only an open page tells where the next one lies. */
static bool take_page(struct page_run *run, struct page *page) {
    page->run = run;
    page->has_turn = false;
    pthread_mutex_lock(&run->lock);
    const bool is_open = run->next != 0 && !run->stopped &&
                         pool_check_interruption(run->job->pool, &page->job.error) &&
                         job_open_beside(&page->job, run->job, run->next, run->number++);
    const bool suits = is_open && is_small(&page->job, run->page_memory);
    run->next = suits ? page->job.decoder.next_page : 0;
    pthread_mutex_unlock(&run->lock);
    if (is_open && !suits)
        job_close(&page->job);
    page->job.write.await_turn = await_turn;
    page->job.write.turn_context = page;
    return suits;
}

static void hand_back(const struct job *page, struct job *job) {
    job->page = page->page;
    job->decoder.next_page = page->decoder.next_page;
    job->edit = page->edit;
    job->error = page->error;
    job->input_failed = page->input_failed;
    for (int i = 0; i < page->warnings.count; i++)
        warning_add(&job->warnings, page->warnings.list[i].kind, "%s",
                    page->warnings.list[i].message);
}

/* A page that fails before its turn has written nothing. It is left to the job to try again, with
 * all of the memory, and to give the verdict. */
static void end_turn(struct page *page, bool ok) {
    struct page_run *run = page->run;
    const bool counts = ok || page->has_turn;
    if (!await_turn(page, &page->job.error))
        return;
    pthread_mutex_lock(&run->lock);
    if (counts)
        hand_back(&page->job, run->job);
    run->stopped = !ok;
    run->failed = !ok && counts;
    pthread_mutex_unlock(&run->lock);
    pthread_cond_broadcast(&run->turn_passed);
}

/* A page has no pool, so a thread waits only for pages that other threads are working on. */
static void work(void *run, int64_t index, int slot) {
    for (struct page page; take_page(run, &page); job_close(&page.job))
        end_turn(&page, job_run_page(&page.job, NULL));
}

bool run_small_pages(struct job *job) {
    const int threads = pool_threads(job->pool);
    if (threads == 1 || !job_has_more_pages(job) || chain_tiling(job->recipe->chain) ||
        !is_small(job, MOST_PAGE_MEMORY))
        return true;
    struct page_run run = {.job = job,
                           .page_memory = 2 * memory_for(job),
                           .lock = PTHREAD_MUTEX_INITIALIZER,
                           .turn_passed = PTHREAD_COND_INITIALIZER,
                           .next = job->decoder.next_page,
                           .number = job->page + 1};
    if (job->claim)
        job->claim(job->claim_context,
                   job_decoding_bytes(job) + (uint64_t)threads * run.page_memory);
    pool_for(job->pool, threads, work, &run);
    return !run.failed;
}
