#include "core/nearest.h"

#include <ctype.h>
#include <string.h>

#include "kernels/common/arithmetic.h"

enum { COMPARED_LETTERS = 32 };

/* Edit distance without regard to case. Replacing a letter costs as much as dropping one and
 * adding one, which favours the word that has the most in common with the typed one. */
static int distance(const char *a, const char *b) {
    const int a_length = (int)strnlen(a, COMPARED_LETTERS);
    const int b_length = (int)strnlen(b, COMPARED_LETTERS);
    int64_t common[COMPARED_LETTERS + 1][COMPARED_LETTERS + 1] = {{0}};
    for (int i = 0; i < a_length; i++)
        for (int j = 0; j < b_length; j++)
            common[i + 1][j + 1] = tolower((unsigned char)a[i]) == tolower((unsigned char)b[j])
                                       ? common[i][j] + 1
                                       : max64(common[i][j + 1], common[i + 1][j]);
    return a_length + b_length - 2 * (int)common[a_length][b_length];
}

void nearest_offer(struct nearest *nearest, const char *word) {
    const int edits = distance(nearest->typed, word);
    if (!nearest->best || edits < nearest->distance) {
        nearest->best = word;
        nearest->distance = edits;
    }
}
