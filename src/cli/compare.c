/* cuimg compare A B */
#include <unistd.h>

#include "cli/heat_maps.h"
#include "cli/input_file.h"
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
    struct input_file input;
    bool ok;
    cuimg_error error;
};

static void load_side(void *context, int64_t index, void *result, cuimg_claim *claim) {
    struct side *side = (struct side *)context + index;
    side->ok = input_file_load(&side->input, side->reader, &side->error);
}

static bool fail_side(struct verdict *verdict, const struct side *side) {
    verdict->error = side->error;
    blame_page(&verdict->error, &side->input);
    return fail_pair(verdict, side->input.path);
}

/* The two are decoded at once where a thread is idle. */
static bool load_sides(const struct reader *reader, struct side sides[2], cuimg_claim *claim,
                       struct verdict *verdict) {
    const cuimg_shape shape = sides[0].input.info.shape;
    const uint64_t map_bytes =
        reader->options->diff ? 3 * (uint64_t)(shape.width * shape.height) : 0;
    cuimg_claim_memory(claim, input_file_loading_bytes(&sides[0].input) +
                                  input_file_loading_bytes(&sides[1].input) + map_bytes);
    if (!cuimg_for_each(reader->cpu, &(cuimg_loop){.count = 2, .user = sides, .work = load_side},
                        &verdict->error))
        return fail_pair(verdict, sides[0].input.path);
    for (int i = 0; i < 2; i++)
        if (!sides[i].ok)
            return fail_side(verdict, &sides[i]);
    return true;
}

/* Keeps the verdict on this page, and its heat map, if it is the worst so far. */
static bool compare_page(const struct reader *reader, struct side sides[2], cuimg_claim *claim,
                         struct verdict *worst, cuimg_image *worst_map) {
    if (!load_sides(reader, sides, claim, worst))
        return false;
    struct verdict verdict = {.page = sides[0].input.page_number};
    cuimg_image map = {0};
    measure_pair(reader, &sides[0].input.image, &sides[1].input.image,
                 reader->options->diff ? &map : NULL, &verdict);
    if (verdict.page <= 1 || verdict.state != PAIR_MEASURED ||
        is_worse(reader->options, &verdict, worst)) {
        memcpy(verdict.warnings, worst->warnings, sizeof verdict.warnings);
        *worst = verdict;
        cuimg_image_free(worst_map);
        *worst_map = map;
    } else {
        cuimg_image_free(&map);
    }
    return worst->state == PAIR_MEASURED;
}

static bool next_pages(const struct reader *reader, struct side sides[2], struct verdict *verdict) {
    const bool a_goes_on = input_file_has_more_pages(&sides[0].input);
    if (a_goes_on != input_file_has_more_pages(&sides[1].input)) {
        verdict->state = PAIR_UNLIKE;
        verdict->page = sides[0].input.page_number + 1;
        set_failure(&verdict->error, CUIMG_ERROR_IO, "no counterpart in %s",
                    sides[a_goes_on].input.path);
        return false;
    }
    for (int i = 0; a_goes_on && i < 2; i++)
        if (!input_file_next_page(&sides[i].input, reader, &sides[i].error))
            return fail_side(verdict, &sides[i]);
    return a_goes_on;
}

static void compare_files(const struct comparison *comparison, const struct pair *pair,
                          cuimg_claim *claim, struct verdict *verdict) {
    const struct reader *reader = &comparison->reader;
    struct side sides[2] = {{reader, .input.warnings = &verdict->warnings[0]},
                            {reader, .input.warnings = &verdict->warnings[1]}};
    bool more = true;
    for (int i = 0; more && i < 2; i++)
        more = input_file_open(&sides[i].input, reader, comparison->pairs.listings[i],
                               pair->indices[i], claim, &sides[i].error) ||
               fail_side(verdict, &sides[i]);
    cuimg_image map = {0};
    while (more)
        more =
            compare_page(reader, sides, claim, verdict, &map) && next_pages(reader, sides, verdict);
    if (map.pixels && verdict->state == PAIR_MEASURED &&
        !save_heat_map(reader->cpu, reader->options, pair, &map, &verdict->error))
        verdict->state = PAIR_FAILED;
    cuimg_image_free(&map);
    input_file_free(&sides[0].input);
    input_file_free(&sides[1].input);
}

static void judge_lone_file(const struct options *options, const struct pair *pair,
                            struct verdict *verdict) {
    verdict->state = PAIR_UNLIKE;
    set_failure(&verdict->error, CUIMG_ERROR_IO, "no counterpart in %s%s",
                options->operands[pair->paths[0] ? 1 : 0],
                pair->ambiguous ? ", since several files differ only in their extension" : "");
}

static void judge_pair(void *context, int64_t index, void *result, cuimg_claim *claim) {
    struct comparison *comparison = context;
    const struct pair *pair = &comparison->pairs.items[index];
    struct verdict *verdict = result;
    if (!pair_readable(&comparison->pairs, pair, &verdict->error))
        verdict->state = PAIR_FAILED;
    else if (pair->paths[0] && pair->paths[1])
        compare_files(comparison, pair, claim, verdict);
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
    if (options->raw.width && (names_tree(operands[0]) || names_tree(operands[1])))
        return refuse(error, "--raw is for two files, since a tree does not show which are raw");
    if (names_standard_stream(operands[0]) && names_standard_stream(operands[1]))
        return refuse(error, "only one of the two can be standard input");
    if (names_tree(operands[0]) == names_tree(operands[1]))
        return true;
    const char *file = operands[names_tree(operands[0])];
    if (names_standard_stream(file) || access(file, F_OK) == 0)
        set_failure(error, CUIMG_ERROR_USAGE,
                    "is no directory or archive; compare two files, or two trees");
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
             names_tree(options->operands[0]))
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
