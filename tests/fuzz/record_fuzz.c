/* Any bytes read as a record without harm, and an entry reads back as it was written. */
#include <string.h>

#include "run/record/reader.h"
#include "tests/fuzz/round_trip.h"

static void require_round_trip(const struct record_entry *entry) {
    char line[MAX_ENTRY_BYTES], again[MAX_ENTRY_BYTES], parsed[MAX_ENTRY_BYTES];
    const size_t size = entry_format(entry, line).size;
    require(memchr(line, '\n', size) == line + size - 1);
    struct record_entry read;
    require(entry_parse(&read, memcpy(parsed, line, size), size - 1));
    require(strcmp(read.name, entry->name) == 0 && strcmp(read.part, entry->part) == 0);
    require(entry_format(&read, again).size == size && memcmp(line, again, size) == 0);
}

static void read_text(char *text, size_t size) {
    struct table table = {0};
    struct record_reader reader = {.table = &table, .way = size % 2 ? "sub/" : NULL};
    cuimg_error error;
    FILE *stream = fmemopen(text, size, "r");
    require(stream && read_record_stream(&reader, stream, "record", &error));
    fclose(stream);
    require(table_index_contents(&table, 0, &error));
    for (size_t i = 0; i < table_count(&table); i++) {
        const struct record_entry *entry = table_at(&table, i);
        require(table_find(&table, entry) == entry);
        require_round_trip(entry);
        if (entry->kind != ENTRY_CHANGED)
            continue;
        const size_t place = table_find_changed(&table, entry->size, entry->output.digest);
        require(table_changed_at(&table, place)->output.digest == entry->output.digest);
    }
    table_free(&table);
}

/* A line that starts with "+" gets its check, which no fuzzer would find. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text;
    size_t text_size;
    FILE *stream = open_memstream(&text, &text_size);
    for (const uint8_t *line = data, *end; line < data + size; line = end + 1) {
        end = memchr(line, '\n', (size_t)(data + size - line));
        const bool is_checked = end && *line == '+';
        end = end ? end : data + size - 1;
        line += is_checked;
        fwrite(line, 1, (size_t)(end - line) + !is_checked, stream);
        if (is_checked)
            fprintf(stream, " %llx\n",
                    (unsigned long long)digest_bytes(0, line, (size_t)(end - line)));
    }
    fclose(stream);
    if (text_size > 0)
        read_text(text, text_size);
    free(text);
    return 0;
}
