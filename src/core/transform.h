/* Where the steps move each point of a picture. */
#pragma once

#include <stdbool.h>

/* From (x, y, 1) to (x, y), where a picture's top left corner is (0, 0) and a pixel is 1 wide. */
struct transform {
    double m[2][3];
    bool is_affine; /* false after a step, such as dct, whose result has no such map */
};

#define IDENTITY_TRANSFORM ((struct transform){{{1, 0, 0}, {0, 1, 0}}, true})

/* `first`, and then `second`. */
static inline struct transform transform_then(struct transform first, struct transform second) {
    struct transform both = {.is_affine = first.is_affine && second.is_affine};
    for (int row = 0; row < 2; row++)
        for (int column = 0; column < 3; column++)
            both.m[row][column] = second.m[row][0] * first.m[0][column] +
                                  second.m[row][1] * first.m[1][column] +
                                  (column == 2 ? second.m[row][2] : 0);
    return both;
}
