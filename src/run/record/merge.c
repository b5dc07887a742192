#include "run/record/merge.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "run/record/dated.h"
#include "run/record/files.h"
#include "run/record/reader.h"
#include "storage/system.h"

enum { MOST_ROUNDS = 100, WRITE_BYTES = 256 << 10 };

/* Stands for damaged lines, so that merging does not hide that there were some. */
static const char DAMAGE_LINE[] = "damaged\n";

static bool is_output(const struct record_entry *entry) {
    return entry->kind == ENTRY_MADE || entry->kind == ENTRY_KEPT;
}

/* Whether another output has taken this one's place. What was changed in place is never forgotten,
 * since it may turn up under another name. */
static bool is_superseded(const struct table *table, const struct record_entry *entry,
                          const char *directory) {
    bool has_other = false;
    for (const struct record_entry *other = NULL; (other = table_next(table, entry->name, other));)
        has_other |= is_output(other) && other->output.digest != entry->output.digest;
    char path[PATH_MAX];
    struct stat status;
    record_file_path(directory, entry->name, path);
    if (!is_output(entry) || !has_other || stat(path, &status) != 0)
        return false;
    if ((uint64_t)status.st_size != entry->size)
        return true;
    struct fingerprint present;
    return table_recognise(table, entry->name, path, stamp_of(&status), &present) &&
           present.digest != entry->output.digest;
}

static bool write_entries(const struct record_reader *reader, struct log *log, cuimg_error *error) {
    const struct table *table = reader->table;
    struct buffer text = {0};
    struct stat fresh; /* tells the time by the file system's own clock */
    bool ok = log_write(log, buffer_bytes(&text), false, error) &&
              fstat(log->descriptor, &fresh) == 0 &&
              (reader->damage.status == CUIMG_OK ||
               buffer_append(&text, DAMAGE_LINE, strlen(DAMAGE_LINE), error));
    for (size_t i = 0; ok && i < table_count(table); i++) {
        struct record_entry entry = *table_at(table, i);
        if (entry.kind == ENTRY_DATED)
            end_dated_entry(&entry, fresh.st_mtim);
        char room[MAX_ENTRY_BYTES];
        const struct bytes line = entry_format(&entry, room);
        ok = is_superseded(table, &entry, log->directory) ||
             buffer_append(&text, line.data, line.size, error);
        if (ok && text.size >= WRITE_BYTES) {
            ok = log_write(log, buffer_bytes(&text), false, error);
            text.size = 0;
        }
    }
    ok = ok && log_write(log, buffer_bytes(&text), true, error);
    buffer_free(&text);
    return ok;
}

/* Lists, from old to new, the paths of `older`, of the abandoned logs and of `newer`. Either of the
 * two may be empty. */
static bool take_logs(struct names *paths, const char *directory, const char *older,
                      const char *newer, cuimg_error *error) {
    struct names logs = {0};
    bool ok = list_logs(directory, &logs, error) && (!*older || names_add(paths, older, error));
    for (int64_t i = 0; ok && i < names_count(&logs); i++) {
        char path[PATH_MAX], taken[PATH_MAX];
        record_file_path(directory, name_at(&logs, i), path);
        new_log_path(directory, taken);
        if (strcmp(path, older) != 0 && strcmp(path, newer) != 0 && log_is_abandoned(path, taken))
            ok = names_add(paths, taken, error);
    }
    names_free(&logs);
    return ok && (!*newer || names_add(paths, newer, error));
}

/* Rewrites all that can be taken as one new log, whose path replaces `own`. */
static bool compact(const char *directory, const char *taken, char own[PATH_MAX]) {
    struct table table = {0};
    struct record_reader reader = {.table = &table};
    struct names paths = {0};
    struct log log;
    cuimg_error ignored;
    log_begin(&log, directory);
    bool ok = take_logs(&paths, directory, taken, own, &ignored);
    for (int64_t i = 0; ok && i < names_count(&paths); i++)
        ok = read_record_file(&reader, name_at(&paths, i), &ignored) || errno == ENOENT;
    ok = ok && write_entries(&reader, &log, &ignored);
    log_close(&log);
    for (int64_t i = 0; ok && i < names_count(&paths); i++)
        unlink(name_at(&paths, i));
    if (!ok && *log.path)
        unlink(log.path);
    memcpy(own, log.path, PATH_MAX);
    names_free(&paths);
    table_free(&table);
    return ok;
}

/* Reads past the title. */
static bool is_whole_log(int descriptor, struct stat *status) {
    char title[sizeof RECORD_TITLE - 1], last;
    return fstat(descriptor, status) == 0 && status->st_nlink == 1 &&
           read(descriptor, title, sizeof title) == sizeof title &&
           memcmp(title, RECORD_TITLE, sizeof title) == 0 &&
           pread(descriptor, &last, 1, status->st_size - 1) == 1 && last == '\n';
}

static bool reaches_power_of_two(uint64_t size, uint64_t more) {
    return __builtin_clzll(size + more) < __builtin_clzll(size);
}

/* The way of a short run beside a long record, whose time must not grow with that. */
static bool append(const char *taken, char own[PATH_MAX], bool durable) {
    const int to = open_log(taken, O_RDWR | O_APPEND);
    if (to < 0)
        return false;
    const int from = open(own, O_RDONLY | O_CLOEXEC);
    struct stat old, new;
    bool ok = from >= 0 && is_whole_log(to, &old) && is_whole_log(from, &new) &&
              !reaches_power_of_two((uint64_t)old.st_size, (uint64_t) new.st_size) &&
              copy_rest(from, to) && (!durable || fdatasync(to) == 0);
    if (from >= 0)
        close(from);
    if (close(to) != 0 || !ok)
        return false;
    unlink(own);
    memcpy(own, taken, PATH_MAX);
    return true;
}

void merge_record(const struct log *log, bool tidy) {
    char merged[PATH_MAX], own[PATH_MAX], taken[PATH_MAX];
    record_file_path(log->directory, RECORD_NAME, merged);
    memcpy(own, log->path, sizeof own);
    for (int round = 0; round < MOST_ROUNDS; round++, tidy = false) {
        if (!tidy && (!*own || rename_without_replacing(own, merged) || errno != EEXIST))
            return;
        new_log_path(log->directory, taken);
        if (rename(merged, taken) != 0) {
            if (errno != ENOENT)
                return;
            taken[0] = '\0';
        }
        const bool is_merged = !tidy && (!*taken || append(taken, own, log->durable));
        if (!is_merged && !compact(log->directory, taken, own))
            return;
    }
}
