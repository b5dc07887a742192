#include "run/batch/record.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "core/input.h"
#include "formats/bytes.h"
#include "storage/draft.h"

/* The number is the version of this format. */
#define RECORD_TITLE "cuimg batch record 1\n"

static const char *yes_or_no(bool yes) {
    return yes ? "yes" : "no";
}

/* The steps come last, since they may hold any byte. */
static bool compose(struct record *record, const struct recipe *recipe, const struct format *format,
                    cuimg_error *error) {
    char compression[16] = "fast";
    if (recipe->write.compression != FAST_COMPRESSION)
        snprintf(compression, sizeof compression, "%d", recipe->write.compression);
    if (asprintf(&record->text,
                 RECORD_TITLE "format: %s\nquality: %d\ncompression: %s\nstrip: %s\n"
                              "no-orient: %s\nfirst-frame: %s\nsteps: %s\n",
                 format ? format->name : "by extension", recipe->write.quality, compression,
                 yes_or_no(recipe->write.strip), yes_or_no(recipe->no_orient),
                 yes_or_no(recipe->read.first_frame), recipe->chain->text) >= 0)
        return true;
    record->text = NULL;
    return fail_errno(error, "cannot plan");
}

/* Whatever else lies in the record's place, such as a record of another version, counts as none.
 */
static enum record_state read_state(const struct record *record) {
    struct stat status;
    struct buffer contents = {0};
    cuimg_error ignored;
    enum record_state state = RECORD_ABSENT;
    if (stat(record->path, &status) == 0 && S_ISREG(status.st_mode) &&
        read_file(record->path, &contents, &ignored) &&
        starts_with(buffer_bytes(&contents), LITERAL_BYTES(RECORD_TITLE)))
        state = contents.size == strlen(record->text) &&
                        memcmp(contents.data, record->text, contents.size) == 0
                    ? RECORD_MATCHES
                    : RECORD_DIFFERS;
    buffer_free(&contents);
    return state;
}

bool record_look(struct record *record, const char *directory, const struct recipe *recipe,
                 const struct format *format, bool overwrite, cuimg_error *error) {
    snprintf(record->path, sizeof record->path, "%s%s" RECORD_NAME, directory,
             *last_component(directory) ? "/" : "");
    if (!compose(record, recipe, format, error))
        return false;
    struct stat status;
    if (stat(record->path, &status) != 0)
        return true;
    record->state = read_state(record);
    /* Another shard may have replaced it since, and the earlier time is then another recipe's. */
    if (record->state == RECORD_MATCHES && stat(record->path, &status) == 0)
        record->changed = status.st_mtim;
    return record->state != RECORD_ABSENT || status.st_size == 0 || overwrite ||
           fail_with_remedy(error, CUIMG_REMEDY_OVERWRITE, CUIMG_ERROR_USAGE,
                            "%.400s: not a batch record that this cuimg can read", record->path);
}

void record_free(struct record *record) {
    free(record->text);
    if (record->claimed)
        close(record->claim);
}

/* A length of 0 has no end. */
static bool others_lock(int descriptor, off_t start, off_t length) {
    struct flock range = {.l_type = F_WRLCK, .l_start = start, .l_len = length};
    return fcntl(descriptor, F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
}

/* Each run takes a shared lock on the one byte of the directory that its recipe hashes to. So
 * shards get along, nobody waits, and a run that is killed leaves nothing behind. */
bool record_claim(struct record *record, const char *directory, cuimg_error *error) {
    const off_t place = 1 + (off_t)(hash_path(record->text) >> 2);
    const struct flock own = {.l_type = F_RDLCK, .l_start = place, .l_len = 1};
    record->claim = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    record->claimed = record->claim >= 0;
    /* A file system without locks is still one to write to. */
    if (!record->claimed || fcntl(record->claim, F_OFD_SETLK, &own) != 0)
        return true;
    return !(others_lock(record->claim, 0, place) || others_lock(record->claim, place + 1, 0)) ||
           fail(error, CUIMG_ERROR_USAGE,
                "%.700s: another run is writing here with other steps or options; wait for it, or "
                "choose another OUTPUT",
                directory);
}

/* File times move in ticks, of two seconds on FAT. Waits for the next, so that every output that
 * exists already is older than the record. */
static void date_after_all_existing(int descriptor) {
    enum { PAUSE_MICROSECONDS = 1000, MOST_PAUSES = 2100 };
    struct stat first, now;
    if (fstat(descriptor, &first) != 0)
        return;
    for (int i = 0; i < MOST_PAUSES; i++) {
        if (futimens(descriptor, NULL) != 0 || fstat(descriptor, &now) != 0 ||
            is_earlier(first.st_mtim, now.st_mtim))
            return;
        usleep(PAUSE_MICROSECONDS);
    }
}

/* Another shard may get there first, and have outputs already that must not seem out of date. */
static bool publish(const struct record *record, struct draft *draft) {
    return draft_publish(draft, record->path, false) ||
           (errno == EEXIST &&
            (read_state(record) == RECORD_MATCHES || draft_publish(draft, record->path, true)));
}

bool record_write(const struct record *record, bool outputs_may_exist, cuimg_error *error) {
    if (record->state == RECORD_MATCHES)
        return true;
    struct draft draft;
    bool ok = draft_open(&draft, record->path, DEFFILEMODE) &&
              dprintf(draft.descriptor, "%s", record->text) >= 0;
    if (ok && outputs_may_exist)
        date_after_all_existing(draft.descriptor);
    ok = ok && publish(record, &draft);
    if (!ok) {
        error_from_errno(error, "cannot write");
        error_prefix(error, "%s", record->path);
    }
    draft_close(&draft);
    return ok;
}
