#include "run/record/record.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "core/path.h"
#include "run/record/files.h"
#include "run/record/merge.h"

static bool check_place(struct record *record, bool overwrite, cuimg_error *error) {
    struct stat status;
    if (stat(record->path, &status) != 0)
        return true;
    if (!S_ISREG(status.st_mode))
        return fail(error, CUIMG_ERROR_USAGE, "%.400s: not a batch record, but in its place",
                    record->path);
    if (!read_version(record->path, &record->version, error))
        return false;
    return record->version != RECORD_UNKNOWN || overwrite ||
           fail_with_remedy(error, CUIMG_REMEDY_OVERWRITE, CUIMG_ERROR_USAGE,
                            "%.400s: not a batch record that this cuimg can read", record->path);
}

struct record *record_open(const char *directory, const struct recipe *recipe,
                           const struct format *format, bool overwrite, cuimg_error *error) {
    struct record *record = allocate_zeroed(1, sizeof *record, error);
    if (!record)
        return NULL;
    snprintf(record->directory, sizeof record->directory, "%s", directory);
    record_file_path(directory, RECORD_NAME, record->path);
    record->reader.table = &record->table;
    record->claim = -1;
    pthread_mutex_init(&record->origins.lock, NULL);
    pthread_mutex_init(&record->found_lock, NULL);
    log_begin(&record->log, record->directory);
    if (summarise_recipe(&record->recipe, recipe, format, error) &&
        check_place(record, overwrite, error))
        return record;
    record_close(record);
    return NULL;
}

static void forget_reading(struct record *record) {
    table_free(&record->table);
    buffer_free(&record->found);
    name_set_free(&record->neighbours);
    free((void *)record->copies);
    record->copies = NULL;
}

void record_close(struct record *record) {
    if (!record)
        return;
    forget_reading(record);
    log_close(&record->log);
    if (record->begun)
        merge_record(&record->log, record->reader.untidy);
    if (record->claim >= 0)
        close(record->claim);
    free(record);
}

bool record_exists(const struct record *record) {
    struct names logs = {0};
    cuimg_error ignored;
    const bool exists = record->version != RECORD_EMPTY ||
                        (list_logs(record->directory, &logs, &ignored) && names_count(&logs) > 0);
    names_free(&logs);
    return exists;
}

static bool locate(struct record *record, cuimg_error *error) {
    return *record->origins.base || origins_begin(&record->origins, record->directory) ||
           fail_on_file(record->directory, "cannot open", error);
}

bool record_read(struct record *record, cuimg_error *error) {
    if (record->version == RECORD_UNKNOWN)
        error_set(&record->reader.damage, CUIMG_ERROR_USAGE,
                  "%.700s is not a batch record that this cuimg can read", record->path);
    return locate(record, error) && read_record(&record->reader, record->directory, error);
}

/* Directories that the user may not list are none of this run's business. */
static bool read_neighbour(struct record *record, struct record_reader reader,
                           const char *directory, cuimg_error *error) {
    reader.table = &record->table;
    if (strlen(directory) + RECORD_PATH_BYTES <= PATH_MAX &&
        !read_record(&reader, directory, error) && errno != EACCES)
        return false;
    if (record->reader.damage.status == CUIMG_OK)
        record->reader.damage = reader.damage;
    return true;
}

static bool read_above(struct record *record, cuimg_error *error) {
    const char *base = record->origins.base;
    char directory[PATH_MAX], way[2 * PATH_MAX], *way_end = way;
    for (size_t end = strlen(base) - 1; end > 0; end--) {
        if (base[end - 1] != '/')
            continue;
        snprintf(directory, sizeof directory, "%.*s", (int)end, base);
        way_end = stpcpy(way_end, "../");
        const struct record_reader reader = {.way = way, .way_back = base + end};
        if (!read_neighbour(record, reader, directory, error))
            return false;
    }
    return true;
}

bool record_read_around(struct record *record, const char *name, cuimg_error *error) {
    char below[PATH_MAX], directory[PATH_MAX];
    snprintf(below, sizeof below, "%s", name);
    for (;;) {
        below[last_component(below) - below] = '\0';
        if (name_set_has(&record->neighbours, below))
            return true;
        if (!name_set_add(&record->neighbours, below, error))
            return false;
        if (!*below)
            return read_above(record, error);
        record_file_path(record->directory, below, directory);
        if (!read_neighbour(record, (struct record_reader){.way = below}, directory, error))
            return false;
        below[strlen(below) - 1] = '\0';
    }
}

void record_learn(struct record *record, const char *input, const char *name,
                  struct record_entry entry) {
    entry.origin = origin_of(&record->origins, input);
    entry.name = name;
    entry.parts = entry.part ? entry.parts : 1;
    entry.part = entry.part ? entry.part : "";
    const struct record_entry *known = table_find(&record->table, &entry);
    if (known && known->input.stamp == entry.input.stamp &&
        known->output.stamp == entry.output.stamp)
        return;
    char line[MAX_ENTRY_BYTES];
    const struct bytes text = entry_format(&entry, line);
    cuimg_error ignored;
    pthread_mutex_lock(&record->found_lock);
    record->found_lost |= !buffer_append(&record->found, text.data, text.size, &ignored);
    pthread_mutex_unlock(&record->found_lock);
}

/* A length of 0 has no end. */
static bool others_lock(int descriptor, off_t start, off_t length) {
    struct flock range = {.l_type = F_WRLCK, .l_start = start, .l_len = length};
    return fcntl(descriptor, F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
}

/* Each run takes a shared lock on the one byte of the directory that its recipe hashes to. So
 * shards get along, nobody waits, and a run that is killed leaves nothing behind. */
bool record_claim(struct record *record, cuimg_error *error) {
    const off_t place = 1 + (off_t)(record->recipe.digest >> 2);
    const struct flock own = {.l_type = F_RDLCK, .l_start = place, .l_len = 1};
    record->claim = open(record->directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    /* A file system without locks is still one to write to. */
    if (record->claim < 0 || fcntl(record->claim, F_OFD_SETLK, &own) != 0)
        return true;
    return !(others_lock(record->claim, 0, place) || others_lock(record->claim, place + 1, 0)) ||
           fail(error, CUIMG_ERROR_USAGE,
                "%.700s: another run is writing here with other steps or options; wait for it, or "
                "choose another OUTPUT",
                record->directory);
}

bool record_begin(struct record *record, cuimg_error *error) {
    if (record->found_lost)
        return fail(error, CUIMG_ERROR_MEMORY, "out of memory");
    if (!locate(record, error))
        return false;
    record->begun = true;
    /* A tree that may only be read can still be found up to date. */
    if (record->found.size > 0 &&
        !log_write(&record->log, buffer_bytes(&record->found), false, error) && errno != EACCES &&
        errno != EROFS) {
        error_prefix(error, "%s", record->directory);
        return false;
    }
    forget_reading(record);
    return true;
}

static bool note_before(struct commit_hooks *hooks, uint64_t size, uint64_t digest,
                        cuimg_error *error) {
    struct record_note *note = (struct record_note *)hooks;
    note->entry.origin = origin_of(&note->record->origins, note->input);
    note->entry.size = size;
    note->entry.output = (struct fingerprint){digest, NO_STAMP};
    char line[MAX_ENTRY_BYTES];
    if (note->beside_input) {
        struct record_entry changed = note->entry;
        changed.kind = ENTRY_CHANGED;
        changed.recipe = note->record->recipe.digest;
        changed.origin = origin_of(&note->record->origins, note->beside_input);
        if (!log_write(&note->record->log, entry_format(&changed, line), false, error))
            return false;
    }
    return log_write(&note->record->log, entry_format(&note->entry, line),
                     note->entry.kind == ENTRY_CHANGED, error);
}

static void note_after(struct commit_hooks *hooks, const struct stat *status) {
    struct record_note *note = (struct record_note *)hooks;
    note->entry.output.stamp = stamp_of(status);
    char line[MAX_ENTRY_BYTES];
    log_write_when_settled(&note->record->log, entry_format(&note->entry, line), status->st_ctim);
}

struct record_note record_note(struct record *record, const char *input, const char *name,
                               uint64_t key, bool in_place) {
    return (struct record_note){
        .hooks = {note_before, note_after},
        .record = record,
        .input = input,
        .entry = {.kind = in_place ? ENTRY_CHANGED : ENTRY_MADE,
                  .recipe = in_place ? record->recipe.digest : recipe_for_key(&record->recipe, key),
                  .parts = 1,
                  .name = name,
                  .part = ""}};
}
