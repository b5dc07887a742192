#include <string.h>

#include "tests/unit/unit.h"

#include "core/nontemporal.h"

static void copies_exactly_at_every_alignment(void **state) {
    uint8_t from[300], to[400], expected[400];
    for (size_t i = 0; i < sizeof from; i++)
        from[i] = (uint8_t)(i * 7 + 1);
    for (size_t offset = 0; offset < CACHE_LINE; offset++) {
        for (size_t size = 0; size < sizeof from; size++) {
            memset(to, 0, sizeof to);
            memset(expected, 0, sizeof expected);
            memcpy(expected + offset, from + 1, size);
            assert_ptr_equal(copy_nontemporal(to + offset, (struct bytes){from + 1, size}),
                             to + offset + size);
            assert_memory_equal(to, expected, sizeof to);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(copies_exactly_at_every_alignment)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
