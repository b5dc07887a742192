#include "core/nearest.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "core/memory.h"
#include "kernels/common/arithmetic.h"

/* What other tools call our words. Each counts only where our word is among those offered. */
static const struct {
    const char *typed, *meant;
} SYNONYMS[] = {
    {"greyscale", "gray"},
    {"mono", "gray"},
    {"scale", "resize"},
    {"thumbnail", "resize"},
    {"gaussian", "blur"},
    {"unsharp", "sharpen"},
    {"sobel", "edges"},
    {"negate", "invert"},
    {"mirror", "flip"},
    {"flop", "flip"},
    {"fft", "spectrum"},
    {"binarize", "threshold"},
    {"denoise", "median"},
    {"convert", "copy"},
    {"autocontrast", "normalize"},
    {"equalize", "clahe"},
    {"extent", "pad"},
    {"letterbox", "pad"},
    {"affine", "warp"},
    {"perspective", "warp"},
    {"contain", "inside"},
    {"reflect", "mirror"},
    {"clamp", "replicate"},
    {"edge", "replicate"},
    {"linear", "bilinear"},
    {"cubic", "bicubic"},
    {"area", "box"},
    {"interpolation", "filter"},
    {"identify", "info"},
    {"diff", "compare"},
    {"force", "overwrite"},
    {"jobs", "threads"},
    {"continue", "resume"},
    {"skip-existing", "resume"},
    {"silent", "quiet"},
    {"gpu", "device"},
    {"cpu", "device"},
    {"atol", "max-diff"},
    {"tolerance", "max-diff"},
    {"interlace", "progressive"},
};

enum { LONGEST_WORD = 32, SHORTEST_STEM = 3, LETTERS_FOR_TWO_SLIPS = 8 };

/* Distances besides those of one and two slips. */
enum { SYNONYM = 0, SAME_STEM = 3, FAR = 4 };

/* The fewest letters to add, drop, replace or swap with their neighbour, without regard to case. */
static int count_slips(const char *a, int a_length, const char *b, int b_length) {
    int64_t slips[LONGEST_WORD + 1][LONGEST_WORD + 1];
    for (int i = 0; i <= a_length; i++) {
        for (int j = 0; j <= b_length; j++) {
            slips[i][j] = i + j;
            if (i == 0 || j == 0)
                continue;
            const int replaced =
                tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
            slips[i][j] =
                min64(slips[i - 1][j - 1] + replaced, min64(slips[i - 1][j], slips[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                slips[i][j] = min64(slips[i][j], slips[i - 2][j - 2] + 1);
        }
    }
    return (int)slips[a_length][b_length];
}

static int distance(const char *typed, const char *word) {
    if (strcasecmp(typed, word) == 0)
        return SYNONYM;
    for (size_t i = 0; i < COUNT_OF(SYNONYMS); i++)
        if (strcasecmp(typed, SYNONYMS[i].typed) == 0 && strcmp(word, SYNONYMS[i].meant) == 0)
            return SYNONYM;
    const int typed_length = (int)strnlen(typed, LONGEST_WORD);
    const int word_length = (int)strnlen(word, LONGEST_WORD);
    const int shorter = (int)min64(typed_length, word_length);
    const int allowed = typed_length >= LETTERS_FOR_TWO_SLIPS ? 2 : typed_length >= SHORTEST_STEM;
    const int slips = count_slips(typed, typed_length, word, word_length);
    if (slips <= allowed)
        return slips;
    return shorter >= SHORTEST_STEM && strncasecmp(typed, word, (size_t)shorter) == 0 ? SAME_STEM
                                                                                      : FAR;
}

void nearest_offer(struct nearest *nearest, const char *word) {
    const int found = distance(nearest->typed, word);
    if (found < (nearest->best ? nearest->distance : FAR)) {
        nearest->best = word;
        nearest->distance = found;
    }
}

void error_suggest(cuimg_error *error, const char *word) {
    const size_t length = strlen(error->message);
    if (word)
        snprintf(error->message + length, sizeof error->message - length, "; did you mean '%s'?",
                 word);
}
