/* Medians of square windows by sorting networks, in which neighbours share most of the work.
 *
 * Each row of a window is sorted once, for all the windows that hold it. Two windows, one above
 * the other, differ in a single row each, so the rest is merged once for both. With a constant
 * side the loops unroll, and the compiler drops every comparison that cannot reach a median.
 *
 * The file that includes this one first defines the type `lanes`, which holds one sample or a few,
 * lesser() and greater() for it, the qualifiers NETWORK_FN, and NETWORK_LOOP to unroll up to 56
 * iterations. */
#pragma once

enum { MAX_MEDIAN_SIDE = 7 };

/* Batcher's odd-even merge of the sorted runs v[0..a) and v[a..a+b), each of at most 32 values.
 * It takes them as the middle of two runs of `half`, padded with values that would never move. */
NETWORK_FN void merge_runs(lanes *v, int a, int b) {
    enum { MOST_STAGES = 6 };
    const int longer = a > b ? a : b;
    const int half = longer > 16 ? 32 : longer > 8 ? 16 : longer > 4 ? 8 : longer > 2 ? 4 : longer;
    NETWORK_LOOP
    for (int stage = 0; stage < MOST_STAGES; stage++) {
        const int gap = half >> stage;
        NETWORK_LOOP
        for (int i = 0; i < a + b; i++) {
            if (i + gap < a + b && gap > 0 && (stage == 0 ? i < a : (i + half - a) & gap)) {
                const lanes low = lesser(v[i], v[i + gap]);
                v[i + gap] = greater(v[i], v[i + gap]);
                v[i] = low;
            }
        }
    }
}

/* Merges neighbouring runs of the given length, the last of which may be shorter. */
NETWORK_FN void merge_pairs(lanes *v, int count, int run) {
    NETWORK_LOOP
    for (int second = run; second < count; second += 2 * run)
        merge_runs(v + second - run, run, count - second < run ? count - second : run);
}

/* Sorts up to eight sorted runs into one. */
NETWORK_FN void merge_all(lanes *v, int count, int run) {
    merge_pairs(v, count, run);
    merge_pairs(v, count, 2 * run);
    merge_pairs(v, count, 4 * run);
}

NETWORK_FN void sort_row(lanes *row, int side) {
    merge_all(row, side, 1);
}

/* The lower half of a window is some i lowest of `row` and the rest from `shared`. The median is
 * the top of that half, and a wrong i can only give a higher top. */
NETWORK_FN lanes median_with_row(const lanes *shared, const lanes *row, int side) {
    const int middle = side * side / 2;
    lanes median = shared[middle];
    NETWORK_LOOP
    for (int i = 1; i <= side; i++)
        median = lesser(median, greater(shared[middle - i], row[i - 1]));
    return median;
}

/* `rows` holds side + 1 sorted rows. Gives the medians of all but the last, and all but the first.
 */
NETWORK_FN void two_medians(const lanes *rows, int side, lanes *upper, lanes *lower) {
    const int count = (side - 1) * side;
    lanes shared[(MAX_MEDIAN_SIDE - 1) * MAX_MEDIAN_SIDE];
    NETWORK_LOOP
    for (int i = 0; i < count; i++)
        shared[i] = rows[side + i];
    merge_all(shared, count, side);
    *upper = median_with_row(shared, rows, side);
    *lower = median_with_row(shared, rows + side + count, side);
}
