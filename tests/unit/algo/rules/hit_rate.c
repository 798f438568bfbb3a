#include "fitd/algo/recommendations.h"
#include "fitd/base/cancellation.h"
#include "support/fitting.h"

enum { BASKETS = 6000 };

/* With one offer, both items are found in the first third of the baskets, and neither after it. */
static bool count(size_t max_cost, HitCounts *out, Error *err)
{
    const Model *model =
        fit(table_from("{'baskets':[['a','b'],['c','d']]}"), "{'algorithm':'association_rules'}");
    static uint64_t starts[BASKETS + 1];
    static uint32_t items[2 * BASKETS];
    g_auto(Dictionary) names = {0};
    uint32_t a, b, c;
    TRY(dictionary_add(&names, text_of("a"), &a, err) &&
        dictionary_add(&names, text_of("b"), &b, err) &&
        dictionary_add(&names, text_of("c"), &c, err));
    for (size_t i = 0; i < BASKETS; i++) {
        starts[i + 1] = 2 * i + 2;
        items[2 * i] = a;
        items[2 * i + 1] = i < BASKETS / 3 ? b : c;
    }
    HeldOutBaskets baskets = {BASKETS, {.starts = starts, .columns = items}, &names};
    return count_hits(model_estimator(model), baskets, (RecommendLimits){NAN, NAN, 1}, max_cost,
                      out, NULL, err);
}

TEST(too_much_work_gives_an_even_sample_on_any_number_of_threads)
{
    HitCounts all, sample, again;
    Error err;
    assert_ok(count(MAX_HIT_RATE_COST, &all, &err));
    ck_assert_uint_eq(all.hidden, 2 * BASKETS);
    ck_assert_uint_eq(all.hits, 2 * BASKETS / 3);

    assert_ok(count(500000, &sample, &err));
    ck_assert(sample.hidden > 300 && sample.hidden < all.hidden / 5);
    assert_near((double)sample.hits, (double)sample.hidden / 3, 3);
    test_use_threads(1);
    assert_ok(count(500000, &again, &err));
    ck_assert_mem_eq(&sample, &again, sizeof sample);
}

TEST(many_carts_can_be_cancelled)
{
    const Model *model =
        fit(table_from("{'baskets':[['a','b']]}"), "{'algorithm':'association_rules'}");
    const Query *query = algorithm_query(model_algorithm(model), "recommend");
    g_auto(Arena) arena = {0};
    g_auto(Writer) json = {0};
    void *params = test_keep(g_malloc0(query->params.size), g_free);
    Error err;
    assert_ok(params_bind(&query->params, test_json("{'carts':[['a']]}"), &arena, params, &err));
    static const atomic_bool cancelled = true;
    cancellation_watch(&cancelled);
    bool answered =
        query->answer(model_estimator(model), params, &(QueryReply){.json = &json}, &err);
    cancellation_watch(NULL);
    ck_assert(!answered && err.kind == ERR_CANCELLED);
}
