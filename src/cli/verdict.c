#include "cli/verdict.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

void measure_pair(const struct reader *reader, const cuimg_image *a, const cuimg_image *b,
                  cuimg_image *heat_map, struct verdict *verdict) {
    const struct options *options = reader->options;
    const cuimg_compare_options settings = {.atol =
                                                isnan(options->max_diff) ? 0 : options->max_diff,
                                            .rtol = isnan(options->rtol) ? 0 : options->rtol,
                                            .range = options->range,
                                            .ignore_border = options->ignore_border};
    if (cuimg_compare_with(reader->cpu, a, b, &settings, &verdict->difference, heat_map,
                           &verdict->error))
        verdict->state = PAIR_MEASURED;
    else if (verdict->error.status == CUIMG_ERROR_UNSUPPORTED)
        verdict->state = PAIR_UNLIKE;
    else
        verdict->state = PAIR_FAILED;
}

bool fail_pair(struct verdict *verdict, const char *path) {
    verdict->state = PAIR_FAILED;
    blame(&verdict->error, path);
    return false;
}

/* A tolerance that was not given is NaN. So is the SSIM of a tiny image, which then fails one. */
static bool acceptable(const struct options *options, const struct verdict *verdict) {
    const cuimg_difference *difference = &verdict->difference;
    if (verdict->state != PAIR_MEASURED)
        return false;
    if (difference->differing_pixels == 0)
        return true;
    const bool by_sample = !isnan(options->max_diff) || !isnan(options->rtol);
    if (difference->non_finite ||
        (!by_sample && isnan(options->min_psnr) && isnan(options->min_ssim)))
        return false;
    return (!by_sample || difference->pixels_beyond == 0) &&
           (isnan(options->min_psnr) || difference->psnr >= options->min_psnr) &&
           (isnan(options->min_ssim) || difference->ssim >= options->min_ssim);
}

static void json_pair_warnings(struct json *json, const char *const paths[2],
                               const struct verdict *verdict) {
    json_begin_array(json, "warnings");
    for (int side = 0; side < 2; side++) {
        for (int i = 0; i < verdict->warnings[side].count; i++) {
            char text[CUIMG_PATH_SIZE + sizeof(cuimg_warning)];
            snprintf(text, sizeof text, "%s: %s", paths[side],
                     verdict->warnings[side].list[i].message);
            json_string(json, NULL, text);
        }
    }
    json_end_array(json);
}

static void write_json_pair(const struct reader *reader, const char *a, const char *b, bool ok,
                            const struct verdict *verdict) {
    const cuimg_difference *difference = &verdict->difference;
    const bool measured = verdict->state == PAIR_MEASURED;
    const struct {
        const char *key;
        double value;
    } figures[] = {
        {"max_diff", difference->max_diff},
        {"mean_diff", difference->mean_diff},
        {"differing_pixels", (double)difference->differing_pixels},
        {"worst_x", (double)difference->worst_x},
        {"worst_y", (double)difference->worst_y},
        {"psnr", difference->psnr},
        {"ssim", difference->ssim},
        {"range", difference->range},
        {"pixels_beyond", (double)difference->pixels_beyond},
        {"non_finite", (double)difference->non_finite},
        {"non_finite_x", difference->non_finite ? (double)difference->non_finite_x : NAN},
        {"non_finite_y", difference->non_finite ? (double)difference->non_finite_y : NAN}};
    struct json json = json_begin_line(stdout);
    json_string(&json, "a", a);
    json_string(&json, "b", b);
    json_bool(&json, "ok", ok);
    if (reader->options->runner.pages)
        json_number(&json, "page", verdict->state == PAIR_FAILED ? NAN : (double)verdict->page);
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        json_number(&json, figures[i].key, measured ? figures[i].value : NAN);
    json_string(&json, "error",
                measured ? NULL : explain(&verdict->error, reader->options->command).text);
    json_pair_warnings(&json, (const char *[]){a, b}, verdict);
    json_end_line(&json);
}

static void print_pair(const struct options *options, const char *a, const char *b, bool ok,
                       const struct verdict *verdict) {
    char names[2 * CUIMG_PATH_SIZE + sizeof " and : page 9223372036854775807"];
    if (a && b && strcmp(a, b) != 0)
        snprintf(names, sizeof names, "%s and %s", a, b);
    else
        snprintf(names, sizeof names, "%s", a ? a : b);
    const cuimg_difference *difference = &verdict->difference;
    if (verdict->page && (verdict->state == PAIR_UNLIKE || difference->differing_pixels > 0))
        sprintf(strchr(names, '\0'), ": page %" PRId64, verdict->page);
    char ssim[32] = "none", beyond[64] = "";
    if (!isnan(options->rtol))
        snprintf(beyond, sizeof beyond, " (%" PRId64 " beyond tolerance)",
                 difference->pixels_beyond);
    if (!isnan(difference->ssim))
        snprintf(ssim, sizeof ssim, "%.6f", difference->ssim);

    if (verdict->state == PAIR_UNLIKE)
        print_line(stdout, "%s: DIFFERENT: %s", names, verdict->error.message);
    else if (difference->differing_pixels == 0)
        print_line(stdout, "%s: equal", names);
    else if (difference->non_finite)
        print_line(stdout,
                   "%s: DIFFERENT: NaN or infinity in %" PRId64 " sample%s, the first at %" PRId64
                   ",%" PRId64,
                   names, difference->non_finite, difference->non_finite == 1 ? "" : "s",
                   difference->non_finite_x, difference->non_finite_y);
    else
        print_line(stdout,
                   "%s: %s: max %.9g at %" PRId64 ",%" PRId64 ", mean %.4g, %" PRId64
                   " pixel%s%s, PSNR %.2f dB, SSIM %s",
                   names, ok ? "within tolerance" : "DIFFERENT", difference->max_diff,
                   difference->worst_x, difference->worst_y, difference->mean_diff,
                   difference->differing_pixels, difference->differing_pixels == 1 ? "" : "s",
                   beyond, difference->psnr, ssim);
}

bool is_worse(const struct options *options, const struct verdict *a, const struct verdict *b) {
    if (acceptable(options, a) != acceptable(options, b))
        return acceptable(options, b);
    if (a->state != PAIR_MEASURED || b->state != PAIR_MEASURED)
        return a->state == PAIR_MEASURED;
    const cuimg_difference *one = &a->difference, *other = &b->difference;
    if (one->max_diff == 0 || other->max_diff == 0) /* whose range may be 0 too */
        return one->max_diff > other->max_diff;
    const double share = one->max_diff / one->range, other_share = other->max_diff / other->range;
    return share != other_share ? share > other_share
                                : one->mean_diff / one->range > other->mean_diff / other->range;
}

static void count_pair(const struct options *options, struct tally *tally, const char *name,
                       const struct verdict *verdict) {
    tally->pairs++;
    if (verdict->state == PAIR_FAILED) {
        tally->failed++;
        return;
    }
    tally->different += !acceptable(options, verdict);
    const bool equal = verdict->state == PAIR_MEASURED && verdict->difference.differing_pixels == 0;
    if (!equal && (!tally->worst[0] || is_worse(options, verdict, &tally->worst_verdict))) {
        snprintf(tally->worst, sizeof tally->worst, "%s", name);
        tally->worst_verdict = *verdict;
    }
}

void report_pair(struct reader *reader, struct tally *tally, const char *a, const char *b,
                 const struct verdict *verdict) {
    const struct options *options = reader->options;
    const bool ok = acceptable(options, verdict);
    count_pair(options, tally, a ? a : b, verdict);
    say_warnings(a, &verdict->warnings[0]);
    say_warnings(b, &verdict->warnings[1]);
    if (verdict->state == PAIR_FAILED)
        reader_fail(reader, NULL, &verdict->error);
    else if (!ok)
        reader->exit_code = worse_exit_code(reader->exit_code, EXIT_DIFFERENT);
    if (options->json)
        write_json_pair(reader, a, b, ok, verdict);
    else if (verdict->state != PAIR_FAILED && !(ok && options->quiet))
        print_pair(options, a, b, ok, verdict);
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
