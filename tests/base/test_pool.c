#include "support/test.h"

#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/pool.h"

enum { THREADS = 4, MOST_ITEMS = 50 };

typedef struct Tally {
    int visits[MOST_ITEMS];
    atomic_int busy[THREADS];
    atomic_int overlaps;
} Tally;

static void visit(void *context, size_t item, int thread) {
    Tally *tally = context;
    tally->overlaps += atomic_fetch_add(&tally->busy[thread], 1);
    if (item % 16 == 1)
        usleep(20);
    tally->visits[item]++;
    tally->busy[thread]--;
}

static bool visits_each_item_once(Pool *pool, size_t items) {
    Tally tally = {0};
    pt_pool_run(pool, items, visit, &tally);
    bool right = tally.overlaps == 0;
    for (size_t i = 0; i < MOST_ITEMS; i++)
        right &= tally.visits[i] == (i < items);
    return right;
}

static void every_item_runs_once(void **state) {
    (void)state;
    for (int threads = 1; threads <= THREADS; threads++) {
        Pool *pool;
        assert_ok(pt_pool_create(threads, &pool, &test_error));
        assert_int_equal(pt_pool_threads(pool), threads);
        for (size_t job = 0; job < 200; job++)
            assert_true(visits_each_item_once(pool, job % MOST_ITEMS));
        pt_pool_destroy(pool);
    }
}

static void a_forked_child_can_use_the_pool(void **state) {
    (void)state;
    Pool *pool;
    assert_ok(pt_pool_create(THREADS, &pool, &test_error));
    const pid_t child = fork();
    const bool right = visits_each_item_once(pool, MOST_ITEMS);
    pt_pool_destroy(pool);
    if (child == 0)
        _exit(!right);
    int status = -1;
    waitpid(child, &status, 0);
    assert_true(right);
    assert_int_equal(status, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_item_runs_once),
        cmocka_unit_test(a_forked_child_can_use_the_pool),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
