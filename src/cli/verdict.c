#include "cli/verdict.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "api/pixels.h"
#include "cli/json.h"

void measure_pair(const struct reader *reader, const cuimg_image *a, const cuimg_image *b,
                  cuimg_image *heat_map, struct verdict *verdict) {
    verdict->white = white_of(a->shape);
    if (cuimg_compare(reader->cpu, a, b, &verdict->difference, heat_map, &verdict->error))
        verdict->outcome = OUTCOME_MEASURED;
    else if (verdict->error.status == CUIMG_ERROR_UNSUPPORTED)
        verdict->outcome = OUTCOME_UNLIKE;
    else
        verdict->outcome = OUTCOME_FAILED;
}

void fail_pair(struct verdict *verdict, const char *path) {
    verdict->outcome = OUTCOME_FAILED;
    error_prefix(&verdict->error, "%s", path);
}

/* A tolerance that was not given is NaN. So is the SSIM of a tiny image, which then fails one. */
static bool acceptable(const struct options *options, const struct verdict *verdict) {
    const cuimg_difference *difference = &verdict->difference;
    if (verdict->outcome != OUTCOME_MEASURED)
        return false;
    if (difference->differing_pixels == 0)
        return true;
    if (isnan(options->max_diff) && isnan(options->min_psnr) && isnan(options->min_ssim))
        return false;
    return (isnan(options->max_diff) || difference->max_diff <= options->max_diff) &&
           (isnan(options->min_psnr) || difference->psnr >= options->min_psnr) &&
           (isnan(options->min_ssim) || difference->ssim >= options->min_ssim);
}

static void write_json_pair(const char *a, const char *b, bool ok, const struct verdict *verdict) {
    const cuimg_difference *difference = &verdict->difference;
    const bool measured = verdict->outcome == OUTCOME_MEASURED;
    const struct {
        const char *key;
        double value;
    } figures[] = {{"max_diff", difference->max_diff},
                   {"mean_diff", difference->mean_diff},
                   {"differing_pixels", (double)difference->differing_pixels},
                   {"worst_x", (double)difference->worst_x},
                   {"worst_y", (double)difference->worst_y},
                   {"psnr", difference->psnr},
                   {"ssim", difference->ssim}};
    struct json json = json_begin_line(stdout);
    json_string(&json, "a", a);
    json_string(&json, "b", b);
    json_bool(&json, "ok", ok);
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        json_number(&json, figures[i].key, measured ? figures[i].value : NAN);
    json_string(&json, "error", measured ? NULL : explain(&verdict->error).text);
    json_end_line(&json);
}

static void print_pair(const char *a, const char *b, bool ok, const struct verdict *verdict) {
    char names[2 * PATH_MAX + sizeof " and "];
    if (a && b && strcmp(a, b) != 0)
        snprintf(names, sizeof names, "%s and %s", a, b);
    else
        snprintf(names, sizeof names, "%s", a ? a : b);
    const cuimg_difference *difference = &verdict->difference;
    char ssim[32] = "none under 7x7";
    if (!isnan(difference->ssim))
        snprintf(ssim, sizeof ssim, "%.6f", difference->ssim);

    if (verdict->outcome == OUTCOME_UNLIKE)
        print_line(stdout, "%s: DIFFERENT: %s", names, verdict->error.message);
    else if (difference->differing_pixels == 0)
        print_line(stdout, "%s: equal", names);
    else
        print_line(stdout,
                   "%s: %s: max %.9g at %" PRId64 ",%" PRId64 ", mean %.4g, %" PRId64
                   " pixel%s, PSNR %.2f dB, SSIM %s",
                   names, ok ? "within tolerance" : "DIFFERENT", difference->max_diff,
                   difference->worst_x, difference->worst_y, difference->mean_diff,
                   difference->differing_pixels, difference->differing_pixels == 1 ? "" : "s",
                   difference->psnr, ssim);
}

/* Pairs outside the tolerance come first, then by the largest and the mean difference, each as a
 * share of white so that depths may mix. */
static bool worse(const struct options *options, const struct verdict *a, const struct verdict *b) {
    if (acceptable(options, a) != acceptable(options, b))
        return acceptable(options, b);
    if (a->outcome != OUTCOME_MEASURED || b->outcome != OUTCOME_MEASURED)
        return a->outcome == OUTCOME_MEASURED;
    const double lead = a->difference.max_diff / a->white - b->difference.max_diff / b->white;
    return lead != 0 ? lead > 0
                     : a->difference.mean_diff / a->white > b->difference.mean_diff / b->white;
}

static void count_pair(const struct options *options, struct tally *tally, const char *name,
                       const struct verdict *verdict) {
    tally->pairs++;
    if (verdict->outcome == OUTCOME_FAILED) {
        tally->failed++;
        return;
    }
    tally->different += !acceptable(options, verdict);
    const bool equal =
        verdict->outcome == OUTCOME_MEASURED && verdict->difference.differing_pixels == 0;
    if (!equal && (!tally->worst[0] || worse(options, verdict, &tally->worst_verdict))) {
        snprintf(tally->worst, sizeof tally->worst, "%s", name);
        tally->worst_verdict = *verdict;
    }
}

void report_pair(struct reader *reader, struct tally *tally, const char *a, const char *b,
                 const struct verdict *verdict) {
    const struct options *options = reader->options;
    const bool ok = acceptable(options, verdict);
    count_pair(options, tally, a ? a : b, verdict);
    if (verdict->outcome == OUTCOME_FAILED)
        reader_fail(reader, NULL, &verdict->error);
    else if (!ok)
        reader->exit_code = worse_exit_code(reader->exit_code, EXIT_DIFFERENT);
    if (options->json)
        write_json_pair(a, b, ok, verdict);
    else if (verdict->outcome != OUTCOME_FAILED && !(ok && options->quiet))
        print_pair(a, b, ok, verdict);
}

void report_tally(const struct reader *reader, const struct tally *tally) {
    if (reader->options->json) {
        struct json json = json_begin_line(stdout);
        json_bool(&json, "summary", true);
        json_bool(&json, "ok", tally->different + tally->failed == 0);
        json_integer(&json, "pairs", tally->pairs);
        json_integer(&json, "different", tally->different);
        json_integer(&json, "failed", tally->failed);
        json_string(&json, "worst", tally->worst[0] ? tally->worst : NULL);
        json_end_line(&json);
    } else if (!reader->options->quiet) {
        print_line(stdout,
                   "%" PRId64 " of %" PRId64 " ok, %" PRId64 " different, %" PRId64 " failed%s%s",
                   tally->pairs - tally->different - tally->failed, tally->pairs, tally->different,
                   tally->failed, tally->worst[0] ? "; the worst is " : "", tally->worst);
    }
}
