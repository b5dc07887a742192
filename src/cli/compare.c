/* cuimg compare A B */
#include <unistd.h>

#include "cli/fetched.h"
#include "cli/heat_maps.h"
#include "cli/operands.h"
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

static void load_side(void *context, int64_t index, void *result, cuimg_claim *claim) {
    struct side *side = (struct side *)context + index;
    side->ok = fetched_load(&side->input, side->reader, &side->error);
}

/* The two are decoded at once where a thread is idle. */
static bool load_pair(const struct reader *reader, struct side sides[2], cuimg_claim *claim,
                      struct verdict *verdict) {
    for (int i = 0; i < 2; i++)
        if (!fetched_examine(&sides[i].input, reader, claim, &verdict->error))
            return fail_pair(verdict, sides[i].input.path);
    const cuimg_shape shape = sides[0].input.info.shape;
    const uint64_t map_bytes =
        reader->options->diff ? 3 * (uint64_t)(shape.width * shape.height) : 0;
    cuimg_claim_memory(claim, fetched_loading_bytes(&sides[0].input) +
                                  fetched_loading_bytes(&sides[1].input) + map_bytes);
    if (!cuimg_for_each(reader->cpu, &(cuimg_loop){.count = 2, .user = sides, .work = load_side},
                        &verdict->error))
        return fail_pair(verdict, sides[0].input.path);
    for (int i = 0; i < 2; i++) {
        if (!sides[i].ok) {
            verdict->error = sides[i].error;
            return fail_pair(verdict, sides[i].input.path);
        }
    }
    return true;
}

static void compare_files(const struct reader *reader, const struct pair *pair, cuimg_claim *claim,
                          struct verdict *verdict) {
    struct side sides[2];
    for (int i = 0; i < 2; i++)
        sides[i] = (struct side){
            .reader = reader, .input = {.path = pair->paths[i], .warnings = &verdict->warnings[i]}};
    cuimg_image map = {0};
    if (load_pair(reader, sides, claim, verdict))
        measure_pair(reader, &sides[0].input.image, &sides[1].input.image,
                     reader->options->diff ? &map : NULL, verdict);
    if (map.pixels && !save_heat_map(reader->cpu, reader->options, pair, &map, &verdict->error))
        verdict->outcome = OUTCOME_FAILED;
    cuimg_image_free(&map);
    fetched_free(&sides[0].input);
    fetched_free(&sides[1].input);
}

static void judge_lone_file(const struct options *options, const struct pair *pair,
                            struct verdict *verdict) {
    verdict->outcome = OUTCOME_UNLIKE;
    set_failure(&verdict->error, CUIMG_ERROR_IO, "no counterpart in %s%s",
                options->operands[pair->paths[0] ? 1 : 0],
                pair->ambiguous ? ", since several files differ only in their extension" : "");
}

static void judge_pair(void *context, int64_t index, void *result, cuimg_claim *claim) {
    struct comparison *comparison = context;
    const struct pair *pair = &comparison->pairs.items[index];
    struct verdict *verdict = result;
    if (!pair_readable(&comparison->pairs, pair, &verdict->error))
        verdict->outcome = OUTCOME_FAILED;
    else if (pair->paths[0] && pair->paths[1])
        compare_files(&comparison->reader, pair, claim, verdict);
    else
        judge_lone_file(comparison->reader.options, pair, verdict);
}

static void report(void *context, int64_t index, void *result) {
    struct comparison *comparison = context;
    const struct pair *pair = &comparison->pairs.items[index];
    report_pair(&comparison->reader, &comparison->tally, pair->paths[0], pair->paths[1], result);
}

static bool check_operands(const struct options *options, cuimg_error *error) {
    char *const *operands = options->operands;
    if (options->raw.width && (names_directory(operands[0]) || names_directory(operands[1])))
        return refuse(error, "--raw is for two files, since a tree does not show which are raw");
    if (names_standard_stream(operands[0]) && names_standard_stream(operands[1]))
        return refuse(error, "only one of the two can be standard input");
    if (names_directory(operands[0]) == names_directory(operands[1]))
        return true;
    const char *file = operands[names_directory(operands[0])];
    if (names_standard_stream(file) || access(file, F_OK) == 0)
        set_failure(error, CUIMG_ERROR_USAGE, "is no directory; compare two files, or two trees");
    else
        set_system_failure(error, "cannot open");
    blame(error, file);
    return false;
}

static void compare_operands(struct comparison *comparison) {
    struct reader *reader = &comparison->reader;
    const struct options *options = reader->options;
    struct pairs *pairs = &comparison->pairs;
    cuimg_error error;
    if (!check_operands(options, &error) ||
        !pair_images(pairs, options->operands, options->diff, reader->cpu, &error) ||
        (options->diff && !check_heat_maps(options, pairs, &error)))
        reader_fail(reader, NULL, &error);
    else if (reader_run(reader, &(cuimg_loop){pairs->count, sizeof(struct verdict), comparison,
                                              judge_pair, report}) &&
             names_directory(options->operands[0]))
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
