#include "fitd/math/sort.h"
#include "fitd/math/rng.h"
#include "support/test.h"

TEST(sorting_is_stable_and_puts_nan_last)
{
    const double values[] = {3, NAN, 0, -INFINITY, -0.0, 3, -2.5, 1e-310};
    const uint32_t expected[] = {3, 6, 2, 4, 7, 0, 5, 1};
    uint32_t order[G_N_ELEMENTS(values)];
    Error err;
    assert_ok(sort_order(values, G_N_ELEMENTS(values), order, &err));
    ck_assert_mem_eq(order, expected, sizeof expected);
}

TEST(a_shuffle_sorts_back)
{
    enum { COUNT = 5000 };
    static uint32_t ranks[COUNT], order[COUNT];
    static double values[COUNT];
    for (uint32_t i = 0; i < COUNT; i++)
        ranks[i] = i;
    Rng rng = rng_stream(1, 0);
    rng_shuffle(&rng, ranks, COUNT);
    size_t unmoved = 0;
    for (size_t i = 0; i < COUNT; i++) {
        values[i] = sinh(ranks[i] / 100.0 - 25);
        unmoved += ranks[i] == i;
    }
    ck_assert_uint_lt(unmoved, 10);
    Error err;
    assert_ok(sort_order(values, COUNT, order, &err));
    for (uint32_t i = 0; i < COUNT; i++)
        assert_near(ranks[order[i]], i, 0);
}
