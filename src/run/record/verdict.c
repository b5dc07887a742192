#include "run/record/verdict.h"

#include "run/record/dated.h"

bool prepare_verdicts(struct record *record, cuimg_error *error) {
    if (!table_index_contents(&record->table, record->recipe.digest, error))
        return false;
    record->copies = allocate_zeroed(record->table.changed_count, sizeof *record->copies, error);
    return record->copies;
}

static bool read_output(const struct existing_output *file, struct record_entry *entry) {
    struct stat status;
    cuimg_error ignored;
    if (!fingerprint_file(file->output, &entry->output, &status, &ignored))
        return false;
    entry->size = (uint64_t)status.st_size;
    return true;
}

static bool recognise_input(const struct record *record, const struct existing_output *file,
                            struct fingerprint *input) {
    struct lazy_fingerprint *fingerprint = file->fingerprint;
    for (const struct record_entry *entry = NULL;
         fingerprint->state == FINGERPRINT_UNKNOWN &&
         (entry = table_next(&record->table, file->name, entry));)
        if (fingerprint->stamp != NO_STAMP && entry->input.stamp == fingerprint->stamp) {
            fingerprint->found = entry->input;
            fingerprint->state = FINGERPRINT_FOUND;
        }
    if (fingerprint->state == FINGERPRINT_UNKNOWN)
        fingerprint->state = fingerprint->read(fingerprint, &fingerprint->found)
                                 ? FINGERPRINT_FOUND
                                 : FINGERPRINT_UNREADABLE;
    *input = fingerprint->found;
    return fingerprint->state == FINGERPRINT_FOUND;
}

static enum verdict judge_by_date(struct record *record, const struct existing_output *file) {
    struct record_entry kept = {.kind = ENTRY_KEPT, .recipe = record->recipe.digest};
    if (dated_claim(&record->table, &record->recipe, file->input, file->output) != DATED_UP_TO_DATE)
        return VERDICT_FOREIGN;
    if (recognise_input(record, file, &kept.input) && read_output(file, &kept))
        record_learn(record, file->input, file->name, kept);
    return VERDICT_UP_TO_DATE;
}

enum verdict judge_output(struct record *record, const struct existing_output *file) {
    if (!table_next(&record->table, file->name, NULL))
        return judge_by_date(record, file);
    struct fingerprint input, output;
    if (!table_recognise(&record->table, file->name, file->output, file->output_stamp, &output))
        return VERDICT_FOREIGN;
    const bool has_input = recognise_input(record, file, &input);
    enum verdict verdict = VERDICT_FOREIGN;
    for (const struct record_entry *entry = NULL;
         (entry = table_next(&record->table, file->name, entry));) {
        if (entry->output.digest != output.digest || entry->kind == ENTRY_RELEASED)
            continue;
        const bool same_picture = has_input && entry->input.digest == input.digest;
        if (same_picture && entry->recipe == recipe_for_key(&record->recipe, file->key)) {
            struct record_entry restamped = *entry;
            restamped.input = input;
            restamped.output = output;
            record_learn(record, file->input, file->name, restamped);
            return VERDICT_UP_TO_DATE;
        }
        /* A link leads out of the tree, to a file that someone has put there to keep. */
        if (entry->kind == ENTRY_MADE && !file->is_link &&
            (same_picture ||
             is_same_origin(entry->origin, origin_of(&record->origins, file->input))))
            verdict = VERDICT_TO_MAKE;
    }
    return verdict;
}
