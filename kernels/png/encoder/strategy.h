/* How hard a chunk is searched for matches, judging by its survey. The numbers here decide only
 * size and speed. They lie just above what chance gives in photographs and screenshots. */
#pragma once

#include "kernels/png/encoder/survey.h"

enum search {
    SEARCH_RUNS,     /* photographs gain nothing from more */
    SEARCH_QUICK,    /* one candidate for a match, which serves text and drawings */
    SEARCH_THOROUGH, /* the best of many, for ramps, dither and tiles */
};

struct strategy {
    enum search search;
    bool has_long_keys; /* these two concern only a thorough search */
    int period;         /* the distance of the nearest long echo */
};

/* Lets a compiler see which search it is. */
SHARED_FN struct strategy with_search(struct strategy strategy, enum search search) {
    strategy.search = search;
    return strategy;
}

enum {
    /* The less likely a kind of echo is to be chance, the fewer it takes to show a pattern. */
    SURE_ECHOES = 2,
    SOME_ECHOES = 8,
    MANY_ECHOES = 24,

    /* In bits, as literals: words made mostly of two values, of four, and of six. */
    TWO_VALUED_WORD_COST = 13,
    SHADING_WORD_COST = 18,
    FEW_VALUED_WORD_COST = 22,
};

SHARED_FN int echoes_at_least(const struct survey *survey, enum echo_kind kind) {
    int count = 0;
    for (int i = kind; i < ECHO_KINDS; i++)
        count += survey->echoes[i];
    return count;
}

SHARED_FN bool busy_words_cost_less(const struct survey *survey, int bits) {
    return survey->busy_cost < bits * survey->busy_samples;
}

SHARED_FN bool is_drawing(const struct chunk *chunk, const struct survey *survey) {
    return survey->busy_samples * 8 < sample_count(chunk, NOTED_STRIDE) * 5;
}

/* Often flat like a drawing, but with small residuals in between, where short matches only cost. */
SHARED_FN bool is_smooth_shading(const struct chunk *chunk, const struct survey *survey) {
    return is_drawing(chunk, survey) &&
           survey->busy_samples * 4 > sample_count(chunk, NOTED_STRIDE) &&
           busy_words_cost_less(survey, SHADING_WORD_COST);
}

/* If not, the search is for runs, and literals need not be priced. */
SHARED_FN bool may_be_worth_hashing(const struct chunk *chunk, const struct survey *survey) {
    return is_drawing(chunk, survey) || echoes_at_least(survey, ECHO_SMOOTH) >= SURE_ECHOES;
}

/* For a chunk that may be worth hashing. Up to a quarter of the busy samples recur in a clear sky,
 * and in text so do rough words and long stretches, which a quick search finds as well. */
SHARED_FN enum search choose_search(const struct chunk *chunk, const struct survey *survey) {
    const int echoes = echoes_at_least(survey, ECHO_SMOOTH);
    const bool is_two_valued = busy_words_cost_less(survey, TWO_VALUED_WORD_COST);
    if (echoes > SURE_ECHOES + survey->busy_samples / 4 || survey->echoes[ECHO_FAR] > 0)
        return SEARCH_THOROUGH;
    if (is_smooth_shading(chunk, survey))
        return is_two_valued && echoes > survey->busy_samples / 8 ? SEARCH_THOROUGH : SEARCH_RUNS;
    if (is_drawing(chunk, survey))
        return SEARCH_QUICK;
    if ((is_two_valued && echoes > survey->busy_samples / 16) ||
        echoes_at_least(survey, ECHO_CERTAIN) >= SURE_ECHOES ||
        echoes_at_least(survey, ECHO_ROUGH) >= SOME_ECHOES)
        return SEARCH_THOROUGH;
    return echoes >= (is_two_valued ? SOME_ECHOES : MANY_ECHOES) ? SEARCH_QUICK : SEARCH_RUNS;
}

/* Where few values make up the bytes, a short key says little about what follows it. */
SHARED_FN struct strategy choose_strategy(const struct chunk *chunk, const struct survey *survey) {
    const struct strategy strategy = {choose_search(chunk, survey),
                                      busy_words_cost_less(survey, FEW_VALUED_WORD_COST),
                                      OUT_OF_REACH - survey->nearness};
    return strategy;
}
