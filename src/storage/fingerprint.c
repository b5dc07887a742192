#include "storage/fingerprint.h"

#include <isa-l/crc64.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

#include "storage/system.h"

enum { PIECE_BYTES = 64 << 10, NANOSECONDS = 1000000000 };

uint64_t digest_bytes(uint64_t digest, const void *data, size_t size) {
    return crc64_ecma_refl(digest, data, size);
}

uint64_t digest_text(uint64_t digest, const char *text) {
    return digest_bytes(digest, text, strlen(text) + 1);
}

static bool digest_and_pass_on(struct sink *base, const void *data, size_t size,
                               cuimg_error *error) {
    struct digest_sink *sink = (struct digest_sink *)base;
    sink->digest = digest_bytes(sink->digest, data, size);
    return !sink->next || sink_write(sink->next, data, size, error);
}

struct digest_sink digest_sink(struct sink *next) {
    return (struct digest_sink){.sink = {.write = digest_and_pass_on}, .next = next};
}

/* A CRC is linear, so the difference between the two starts is carried over the rest as if that
 * were zeros. The inversions undo those that the standard makes at either end. */
uint64_t digest_with_new_start(uint64_t digest, uint64_t total, const void *old, const void *new,
                               size_t size) {
    static const uint8_t ZEROS[16 << 10];
    uint64_t difference = ~(digest_bytes(0, old, size) ^ digest_bytes(0, new, size));
    for (uint64_t at = size; at < total; at += sizeof ZEROS)
        difference =
            digest_bytes(difference, ZEROS, total - at < sizeof ZEROS ? total - at : sizeof ZEROS);
    return digest ^ ~difference;
}

/* The device is left out, since its number differs between the machines that mount it. */
uint64_t stamp_of(const struct stat *status) {
    const int64_t fields[] = {(int64_t)status->st_ino, status->st_size,
                              status->st_mtim.tv_sec,  status->st_mtim.tv_nsec,
                              status->st_ctim.tv_sec,  status->st_ctim.tv_nsec};
    return digest_bytes(0, fields, sizeof fields) | 1;
}

int64_t nanoseconds_of(struct timespec time) {
    if (time.tv_sec >= INT64_MAX / NANOSECONDS || time.tv_sec <= INT64_MIN / NANOSECONDS)
        return time.tv_sec > 0 ? INT64_MAX : INT64_MIN;
    return time.tv_sec * NANOSECONDS + time.tv_nsec;
}

bool has_settled(struct timespec changed) {
    /* The kernel's clock ticks at least every 10 ms, and so does exFAT's. Round times suggest a
     * file system that counts in seconds, or like FAT in pairs of them. */
    const double tick = changed.tv_nsec == 0 ? 2.02 : 0.02;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return difftime(now.tv_sec, changed.tv_sec) +
               (double)(now.tv_nsec - changed.tv_nsec) / NANOSECONDS >
           tick;
}

uint64_t settled_stamp(const struct stat *status) {
    return S_ISREG(status->st_mode) && has_settled(status->st_ctim) ? stamp_of(status) : NO_STAMP;
}

bool fingerprint_input(const struct input *input, struct fingerprint *fingerprint,
                       cuimg_error *error) {
    fingerprint->stamp = settled_stamp(&input->status);
    fingerprint->digest = input->add_to_digest
                              ? input->digest
                              : digest_bytes(0, input->loaded.data, input->loaded.size);
    uint8_t piece[PIECE_BYTES];
    for (uint64_t at = input->loaded.size; at < input->size; at += sizeof piece) {
        const size_t size = input->size - at < sizeof piece ? input->size - at : sizeof piece;
        if (!input_read_at(input, at, piece, size, error))
            return false;
        fingerprint->digest = digest_bytes(fingerprint->digest, piece, size);
    }
    return true;
}

bool fingerprint_file(const char *path, struct fingerprint *fingerprint, struct stat *status,
                      cuimg_error *error) {
    const int descriptor = open_regular_file(path, status, error);
    if (descriptor < 0)
        return false;
    const struct input file = {
        .size = (uint64_t)status->st_size, .descriptor = descriptor, .status = *status};
    const bool ok = fingerprint_input(&file, fingerprint, error);
    close(descriptor);
    return ok;
}

uint64_t unique_number(void) {
    struct {
        uint64_t random, process;
        struct timespec now; /* for a sandbox that has no random numbers to give */
    } seed = {.process = (uint64_t)getpid()};
    if (getrandom(&seed.random, sizeof seed.random, GRND_NONBLOCK) < 0)
        clock_gettime(CLOCK_REALTIME, &seed.now);
    return digest_bytes(0, &seed, sizeof seed);
}
