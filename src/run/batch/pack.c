#include "run/batch/pack.h"

#include "run/batch/output_file.h"
#include "storage/archive/writer.h"

enum { MOST_WAITING_BYTES = 128 << 20 };

struct queued_member {
    struct blob own; /* empty if the bytes are in the overflow */
    bool in_overflow;
    uint64_t offset, size;
    struct fingerprint input;
};

static struct queued_member omitted;

struct pack {
    const struct batch *batch;
    struct range results;
    atomic_bool has_omission, failed;
    cuimg_error error; /* set by the first failure */

    /* For the thread that is `writing`. */
    struct output_file file;
    struct tar_writer *writer;
    struct fingerprint input;
    int64_t members;

    pthread_mutex_t lock;
    pthread_cond_t progress;
    bool writing;
    int64_t next;
    uint64_t waiting_bytes;
    struct blob overflow; /* grows only while nobody is writing */
    struct queued_member *queue[];
};

void fold_member(struct fingerprint *archive, uint64_t path_hash, struct fingerprint input) {
    const uint64_t content[] = {path_hash, input.digest}, stamp[] = {path_hash, input.stamp};
    archive->digest = digest_bytes(archive->digest, content, sizeof content);
    archive->stamp = archive->stamp == NO_STAMP || input.stamp == NO_STAMP
                         ? NO_STAMP
                         : digest_bytes(archive->stamp, stamp, sizeof stamp) | 1;
}

static void note_failure(struct pack *pack, const cuimg_error *error) {
    if (!atomic_exchange(&pack->failed, true))
        pack->error = *error;
}

void pack_fail(struct pack *pack) {
    static const cuimg_error INCOMPLETE = {.status = CUIMG_ERROR_IO,
                                           .message = "not written, since an input failed"};
    note_failure(pack, &INCOMPLETE);
}

bool pack_has_failed(const struct pack *pack) {
    return pack->failed;
}

static struct queued_member **place_of(struct pack *pack, int64_t index) {
    return &pack->queue[index - pack->results.first];
}

static void queued_free(struct queued_member *queued) {
    if (!queued || queued == &omitted)
        return;
    blob_free(&queued->own);
    free(queued);
}

void pack_abandon(struct pack *pack) {
    for (int64_t i = pack->next; i < pack->results.end; i++)
        queued_free(*place_of(pack, i));
    tar_writer_free(pack->writer);
    output_file_free(&pack->file);
    blob_free(&pack->overflow);
    free(pack);
}

struct pack *pack_create(const struct batch *batch, struct range results, cuimg_error *error) {
    const size_t count = (size_t)(results.end - results.first);
    struct pack *pack =
        allocate_zeroed(1, sizeof *pack + count * sizeof(struct queued_member *), error);
    if (!pack)
        return NULL;
    pack->batch = batch;
    pack->results = results;
    pack->input = NO_MEMBERS;
    pack->next = results.first;
    pack->overflow = empty_blob();
    pthread_mutex_init(&pack->lock, NULL);
    pthread_cond_init(&pack->progress, NULL);
    if (output_file_begin(&pack->file, batch, results.first, error) &&
        (pack->writer = tar_writer_create(&pack->file.output.sink, error)))
        return pack;
    pack_abandon(pack);
    return NULL;
}

/* One that lacks a member matches no input, so a resumed run tries it again. */
static void write_member(struct pack *pack, int64_t index, const struct queued_member *queued) {
    if (queued == &omitted) {
        pack->input = (struct fingerprint){unique_number(), NO_STAMP};
        return;
    }
    struct file_paths paths;
    result_paths(pack->batch, index, &paths);
    fold_member(&pack->input, hash_path(paths.relative), queued->input);
    pack->members++;
    cuimg_error error;
    if (!pack->failed && !tar_writer_add(pack->writer, paths.name,
                                         queued->in_overflow ? &pack->overflow : &queued->own,
                                         queued->offset, queued->size, &error))
        note_failure(pack, &error);
}

static void finish(struct pack *pack) {
    /* The failure of an archive's only input says it all. */
    const bool is_reported = pack->has_omission && pack->results.end - pack->results.first == 1;
    if (pack->members == 0)
        pack_fail(pack);
    if ((pack->failed || !tar_writer_finish(pack->writer, &pack->error) ||
         !output_file_commit(&pack->file, pack->input, &pack->error)) &&
        !is_reported) {
        struct file_paths paths;
        batch_paths(pack->batch, pack->results.first, &paths);
        batch_report_at(pack->batch, &paths,
                        (cuimg_result){.error = &pack->error, .output_to_blame = true});
    }
    pack_abandon(pack);
}

/* A large member's descriptor counts as much as the memory that it saves. */
static uint64_t weight_of(const struct queued_member *queued) {
    if (queued == &omitted)
        return 0;
    return queued->own.descriptor >= 0 ? BLOB_MEMORY_BYTES : queued->own.rest.capacity;
}

/* Under the lock, which it drops while it writes. Returns whether it has written the last. */
static bool write_ready_members(struct pack *pack) {
    pack->writing = true;
    for (struct queued_member *queued;
         pack->next < pack->results.end && (queued = *place_of(pack, pack->next));) {
        const uint64_t weight = weight_of(queued);
        pthread_mutex_unlock(&pack->lock);
        write_member(pack, pack->next, queued);
        queued_free(queued);
        pthread_mutex_lock(&pack->lock);
        pack->next++;
        pack->waiting_bytes -= weight;
        if (pack->waiting_bytes < MOST_WAITING_BYTES / 2)
            pthread_cond_broadcast(&pack->progress);
    }
    pack->writing = false;
    pthread_cond_broadcast(&pack->progress);
    return pack->next == pack->results.end;
}

static void move_to_overflow(struct pack *pack, struct queued_member *queued) {
    cuimg_error error;
    queued->in_overflow = true;
    queued->offset = blob_size(&pack->overflow);
    if (!pack->failed && !blob_copy(&queued->own, 0, queued->size, &pack->overflow.sink, &error))
        note_failure(pack, &error);
    blob_free(&queued->own);
}

static bool has_room(const struct pack *pack, const struct queued_member *queued) {
    return pack->waiting_bytes + weight_of(queued) <= MOST_WAITING_BYTES;
}

static void enqueue(struct pack *pack, int64_t index, struct queued_member *queued) {
    pthread_mutex_lock(&pack->lock);
    while (pack->writing && !has_room(pack, queued))
        pthread_cond_wait(&pack->progress, &pack->lock);
    if (index != pack->next && weight_of(queued) > 0 && !has_room(pack, queued))
        move_to_overflow(pack, queued);
    *place_of(pack, index) = queued;
    pack->waiting_bytes += weight_of(queued);
    const bool is_whole = !pack->writing && index == pack->next && write_ready_members(pack);
    pthread_mutex_unlock(&pack->lock);
    if (is_whole)
        finish(pack);
}

void pack_omit(struct pack *pack, int64_t index) {
    pack->has_omission = true;
    enqueue(pack, index, &omitted);
}

void pack_put(struct pack *pack, int64_t index, struct blob *member, struct fingerprint input) {
    cuimg_error error;
    struct queued_member *queued = allocate(1, sizeof *queued, &error);
    if (queued) {
        *queued = (struct queued_member){.own = *member, .size = blob_size(member), .input = input};
        *member = empty_blob();
    } else {
        blob_free(member);
        note_failure(pack, &error);
    }
    enqueue(pack, index, queued ? queued : &omitted);
}
