#include "base/arena.h"
#include "support/test.h"

static void blocks_are_zeroed_and_aligned(void **state) {
    (void)state;
    Arena arena = {0};
    for (size_t count = 0; count < 200; count++) {
        unsigned char *block = pt_arena_alloc(&arena, count, 3);
        assert_non_null(block);
        assert_int_equal((uintptr_t)block % 64, 0);
        for (size_t i = 0; i < count * 3; i++) {
            assert_int_equal(block[i], 0);
            block[i] = 0xFF;
        }
    }
    pt_arena_free(&arena);
}

static void an_overflowing_size_fails(void **state) {
    (void)state;
    Arena arena = {0};
    assert_null(pt_arena_alloc(&arena, SIZE_MAX / 2, 4));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_are_zeroed_and_aligned),
        cmocka_unit_test(an_overflowing_size_fails),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
