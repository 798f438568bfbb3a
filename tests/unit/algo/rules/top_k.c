#include "algo/rules/top_k.h"
#include "fitd/math/rng.h"
#include "support/test.h"

TEST_EACH(a_page_is_a_slice_of_the_stable_order, 40)
{
    enum { MOST = 300 };
    Error err;
    g_auto(Arena) arena = {0};
    Rng rng = rng_stream(3, _i);
    size_t total = rng_below(&rng, MOST + 1), distinct = _i % 2 ? 3 : 200;
    size_t offset = _i % 5 ? rng_below(&rng, _i % 3 ? 20 : 2 * MOST) : 0;
    size_t limit = _i % 7 ? rng_below(&rng, 20) : SIZE_MAX;

    TopK top;
    double scores[MOST];
    assert_ok(top_k_init(&top, MOST, offset, limit, &arena, &err));
    for (uint32_t i = 0; i < total; i++) {
        size_t draw = rng_below(&rng, distinct);
        scores[i] = draw ? -(double)draw : INFINITY;
        top_k_push(&top, i, scores[i]);
    }
    size_t count;
    const ScoredIndex *page = top_k_page(&top, &count);
    ck_assert_uint_eq(top.total, total);
    ck_assert_uint_eq(count, MIN(limit, total - MIN(offset, total)));
    for (size_t p = 0; p < count; p++) {
        size_t ahead = 0, index = page[p].index;
        for (size_t i = 0; i < total; i++)
            ahead += scores[i] > scores[index] || (scores[i] == scores[index] && i < index);
        ck_assert_uint_eq(ahead, offset + p);
    }
}
