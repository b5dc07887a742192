/* cuimg compare A B */
#include <unistd.h>

#include "api/context.h"
#include "cli/heat_maps.h"
#include "cli/process.h"
#include "cli/verdict.h"

struct comparison {
    struct reader reader;
    struct pairs pairs;
    struct tally tally;
};

struct side {
    const struct reader *reader;
    struct fetched input;
    bool ok;
    cuimg_error error;
};

static void decode_side(void *context, int64_t index, int slot) {
    struct side *side = (struct side *)context + index;
    side->ok = side->ok && input_decode(side->reader, &side->input, &side->error);
}

/* The two are decoded at once where a thread is idle. Both must be released. */
static bool load_pair(struct reader *reader, const struct pair *pair, struct side sides[2],
                      struct verdict *verdict) {
    const int images_held = reader->options->diff ? 3 : 2;
    for (int i = 0; i < 2; i++) {
        sides[i].reader = reader;
        sides[i].ok = input_fetch(reader, pair->paths[i], i == 0 ? images_held : 0, &sides[i].input,
                                  &sides[i].error);
    }
    pool_for(context_pool(reader->cpu), 2, decode_side, sides);
    for (int i = 0; i < 2; i++) {
        if (!sides[i].ok) {
            verdict->error = sides[i].error;
            fail_pair(verdict, pair->paths[i]);
            return false;
        }
    }
    return true;
}

static void compare_files(struct reader *reader, const struct pair *pair, struct verdict *verdict) {
    struct side sides[2];
    cuimg_image map = {0};
    if (load_pair(reader, pair, sides, verdict))
        measure_pair(reader, &sides[0].input.image, &sides[1].input.image,
                     reader->options->diff ? &map : NULL, verdict);
    if (map.pixels && !save_heat_map(reader->cpu, reader->options, pair, &map, &verdict->error))
        verdict->outcome = OUTCOME_FAILED;
    cuimg_image_free(&map);
    input_release(reader, &sides[0].input);
    input_release(reader, &sides[1].input);
}

static void judge_lone_file(const struct options *options, const struct pair *pair,
                            struct verdict *verdict) {
    verdict->outcome = OUTCOME_UNLIKE;
    error_set(&verdict->error, CUIMG_ERROR_IO, "no counterpart in %s%s",
              options->operands[pair->paths[0] ? 1 : 0],
              pair->ambiguous ? ", since several files differ only in their extension" : "");
}

static void judge_pair(void *context, int64_t index, void *result) {
    struct comparison *comparison = context;
    const struct pair *pair = &comparison->pairs.items[index];
    struct verdict *verdict = result;
    if (!pair_readable(&comparison->pairs, pair, &verdict->error))
        verdict->outcome = OUTCOME_FAILED;
    else if (pair->paths[0] && pair->paths[1])
        compare_files(&comparison->reader, pair, verdict);
    else
        judge_lone_file(comparison->reader.options, pair, verdict);
}

static void report(void *context, int64_t index, void *result) {
    struct comparison *comparison = context;
    const struct pair *pair = &comparison->pairs.items[index];
    report_pair(&comparison->reader, &comparison->tally, pair->paths[0], pair->paths[1], result);
}

static bool check_operands(char *const operands[2], cuimg_error *error) {
    if (is_standard_stream(operands[0]) && is_standard_stream(operands[1]))
        return fail(error, CUIMG_ERROR_USAGE, "only one of the two can be standard input");
    if (is_directory(operands[0]) == is_directory(operands[1]))
        return true;
    const char *file = operands[is_directory(operands[0])];
    if (is_standard_stream(file) || access(file, F_OK) == 0)
        error_set(error, CUIMG_ERROR_USAGE, "is no directory; compare two files, or two trees");
    else
        error_from_errno(error, "cannot open");
    error_prefix(error, "%s", file);
    return false;
}

static void compare_operands(struct comparison *comparison) {
    struct reader *reader = &comparison->reader;
    const struct options *options = reader->options;
    struct pairs *pairs = &comparison->pairs;
    cuimg_error error;
    if (!check_operands(options->operands, &error) ||
        !pair_images(pairs, options->operands, options->diff, context_pool(reader->cpu), &error) ||
        (options->diff && !check_heat_maps(options, pairs, &error)))
        reader_fail(reader, NULL, &error);
    else if (reader_run(reader, &(struct ordered_loop){pairs->count, sizeof(struct verdict),
                                                       comparison, judge_pair, report}) &&
             is_directory(options->operands[0]))
        report_tally(reader, &comparison->tally);
    pairs_free(pairs);
}

enum exit_code compare_command(const struct options *options) {
    if (options->diff)
        clean_up_on_signals();
    struct comparison comparison = {0};
    if (reader_open(&comparison.reader, options, false))
        compare_operands(&comparison);
    return reader_close(&comparison.reader);
}
