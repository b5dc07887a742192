#include "batch/record.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "core/draft.h"
#include "core/input.h"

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
                 yes_or_no(recipe->strip), yes_or_no(recipe->no_orient),
                 yes_or_no(recipe->read.first_frame), recipe->chain->text) >= 0)
        return true;
    record->text = NULL;
    return fail_errno(error, "cannot plan");
}

static bool starts_with(const struct buffer *contents, const char *text) {
    return contents->size >= strlen(text) && memcmp(contents->data, text, strlen(text)) == 0;
}

/* Whatever else lies in the record's place, such as a record of another version, counts as none.
 */
static enum record_state read_state(const struct record *record) {
    struct stat status;
    struct buffer contents = {0};
    cuimg_error ignored;
    enum record_state state = RECORD_ABSENT;
    if (stat(record->path, &status) == 0 && S_ISREG(status.st_mode) &&
        read_file(record->path, &contents, &ignored) && starts_with(&contents, RECORD_TITLE))
        state = contents.size == strlen(record->text) && starts_with(&contents, record->text)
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
           fail(error, CUIMG_ERROR_USAGE,
                "%.400s: not a batch record that this cuimg can read; --overwrite replaces it",
                record->path);
}

void record_free(struct record *record) {
    free(record->text);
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
