/* /recommend for many carts, and /evaluate on held-out baskets. */
#include "support/daemon.h"

static const cJSON *train(Daemon *daemon, const char *query, const char *body)
{
    const char *path = "/v1/models/shop/train?algorithm=association_rules&wait=60";
    return api_post(daemon, test_format("%s&%s", path, query), body, 201);
}

static const cJSON *recommend(Daemon *daemon, const char *body, int status)
{
    return api_post(daemon, "/v1/models/shop/recommend", body, status);
}

static const cJSON *evaluate(Daemon *daemon, const char *query, const char *body, int status)
{
    return api_post(daemon, test_format("/v1/models/shop/evaluate?%s", query), body, status);
}

/* A set is a bit mask of the items "a", "b"... */
enum { ITEMS = 10 };

static const char *list_of(unsigned set)
{
    g_autoptr(GString) list = g_string_new("");
    for (int item = 0; item < ITEMS; item++)
        if (set >> item & 1)
            g_string_append_printf(list, "%s'%c'", list->len ? "," : "", 'a' + item);
    return test_format("[%s]", list->str);
}

static const char *lists_of(const unsigned *sets, size_t count)
{
    g_autoptr(GString) lists = g_string_new("");
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(lists, "%s%s", i ? "," : "", list_of(sets[i]));
    return test_format("[%s]", lists->str);
}

/* Later items are rarer, and each odd item tends to come with the one before it. */
static void draw_baskets(Rng *rng, unsigned *sets, size_t count)
{
    for (size_t b = 0; b < count; b++) {
        sets[b] = 0;
        for (int item = 0; item < ITEMS; item++) {
            bool follows = item % 2 && sets[b] >> (item - 1) & 1;
            sets[b] |= (unsigned)(rng_uniform(rng) < (follows ? 0.7 : 0.45 - 0.045 * item)) << item;
        }
    }
}

static Daemon *start_with_shop(Rng *rng)
{
    unsigned sets[300];
    Daemon *daemon = daemon_start(NULL);
    draw_baskets(rng, sets, G_N_ELEMENTS(sets));
    const cJSON *job = train(daemon, "min_support=0.25",
                             test_format("{'baskets':%s}", lists_of(sets, G_N_ELEMENTS(sets))));
    assert_contains(printed_at(job, "model.calls"), "'evaluate'");
    return daemon;
}

static unsigned item_of(const cJSON *offer)
{
    return 1u << (string_at(offer, "item")[0] - 'a');
}

/* The first `limit` of the offers that are not in the set `except`. */
static unsigned first_offers(const cJSON *offers, unsigned except, int limit)
{
    unsigned set = 0;
    for (const cJSON *offer = offers->child; offer && limit > 0; offer = offer->next) {
        set |= item_of(offer) & ~except;
        limit -= !(item_of(offer) & except);
    }
    return set;
}

TEST(many_carts_get_the_answers_that_each_gets_alone)
{
    Rng rng = rng_stream(1, 0);
    Daemon *daemon = start_with_shop(&rng);
    unsigned carts[20];
    draw_baskets(&rng, carts, G_N_ELEMENTS(carts));
    carts[3] = 0;
    const char *lists = lists_of(carts, G_N_ELEMENTS(carts));
    const cJSON *all = recommend(daemon, test_format("{'carts':%s,'limit':3}", lists), 200);
    const cJSON *nested = recommend(daemon, test_format("{'items':%s,'limit':3}", lists), 200);
    ck_assert_uint_eq(length_at(all, "recommendations"), G_N_ELEMENTS(carts));
    ck_assert(cJSON_Compare(all, nested, true));
    for (size_t c = 0; c < G_N_ELEMENTS(carts); c++) {
        const char *alone = test_format("{'items':%s,'limit':3}", list_of(carts[c]));
        ck_assert_str_eq(printed_at(all, test_format("recommendations.%zu", c)),
                         printed_at(recommend(daemon, alone, 200), "recommendations"));
    }
}

TEST(excluded_items_give_their_places_to_the_next_best)
{
    Rng rng = rng_stream(2, 0);
    Daemon *daemon = start_with_shop(&rng);
    const char *carts = "'carts':[['a'],['b','c'],[],['e']]";
    const cJSON *full = recommend(daemon, test_format("{%s}", carts), 200);
    const cJSON *cut =
        recommend(daemon, test_format("{%s,'exclude':['b','c'],'limit':3}", carts), 200);
    for (size_t c = 0; c < 4; c++) {
        const char *path = test_format("recommendations.%zu", c);
        const cJSON *kept = json_at(cut, path)->child;
        ck_assert_uint_eq(length_at(cut, path), 3);
        for (const cJSON *offer = json_at(full, path)->child; kept; offer = offer->next) {
            if (item_of(offer) & 6)
                continue;
            ck_assert(cJSON_Compare(offer, kept, true));
            kept = kept->next;
        }
    }
}

TEST(carts_are_read_as_one_cart_is_or_refused)
{
    Daemon *daemon = daemon_start(NULL);
    train(daemon, "format=baskets", "1.10,7\n1.1,8\n");
    const cJSON *answer = recommend(daemon, "{'carts':[[1.10,' 1.10','rye'],[8]],'limit':1}", 200);
    ck_assert_str_eq(printed_at(answer, "recommendations.0.0.because"), "['1.10']");
    ck_assert_str_eq(string_at(answer, "recommendations.1.0.item"), "1.1");
    const cJSON *repeated = recommend(daemon, "{'carts':[[8,7,8,7,8],[7,8]]}", 200);
    ck_assert_str_eq(printed_at(repeated, "recommendations.0"),
                     printed_at(repeated, "recommendations.1"));
    assert_contains(warning_in(answer, "unknown_item"), "rye");
    ck_assert_str_eq(printed_at(recommend(daemon, "{'carts':[]}", 200), "recommendations"), "[]");
    assert_error(recommend(daemon, "{'carts':[['7'],'8']}", 422), "cart 2");
    assert_error(recommend(daemon, "{'carts':[[null]]}", 422), "cart 1");
    assert_error(recommend(daemon, "{'carts':{'a':['7']}}", 422), "list of lists");
    assert_error(recommend(daemon, "{'carts':[['7']],'items':['7']}", 422), "only one");
}

TEST(a_reply_of_too_many_recommendations_is_refused)
{
    Daemon *daemon = daemon_start(NULL);
    g_autoptr(GString) items = g_string_new("");
    g_autoptr(GString) carts = g_string_new("[]");
    for (int i = 0; i < 2000; i++) {
        g_string_append_printf(items, "i%d\n", i);
        g_string_append(carts, ",[]");
    }
    train(daemon, "format=baskets&min_support=0.0001", items->str);
    assert_error(recommend(daemon, test_format("{'carts':[%s],'limit':1000}", carts->str), 413),
                 "lower limit");
}

TEST_EACH(the_hit_rate_is_that_of_a_loop_over_recommend, 2)
{
    Rng rng = rng_stream(3, _i);
    Daemon *daemon = start_with_shop(&rng);
    const char *limits = _i ? "limit=1&min_confidence=0.5" : "limit=2";
    const char *path = test_format("/v1/models/shop/recommend?%s", limits);
    const cJSON *popular = json_at(recommend(daemon, "{'items':[]}", 200), "recommendations");
    unsigned sets[40], frequent = first_offers(popular, 0, ITEMS);
    draw_baskets(&rng, sets, G_N_ELEMENTS(sets));

    double baskets = 0, hidden = 0, infrequent = 0, hits = 0, popular_hits = 0;
    for (size_t b = 0; b < G_N_ELEMENTS(sets); b++) {
        if (__builtin_popcount(sets[b]) < 2)
            continue;
        baskets++;
        for (unsigned item = 1; item < 1 << ITEMS; item <<= 1) {
            if (!(sets[b] & item))
                continue;
            unsigned cart = sets[b] ^ item;
            const cJSON *answer =
                api_post(daemon, path, test_format("{'items':%s}", list_of(cart)), 200);
            hidden++;
            infrequent += !(frequent & item);
            hits += !!(first_offers(json_at(answer, "recommendations"), 0, ITEMS) & item);
            popular_hits += !!(first_offers(popular, cart, _i ? 1 : 2) & item);
        }
    }
    ck_assert(hits != popular_hits && baskets < G_N_ELEMENTS(sets));

    daemon_restart(daemon); /* so that the call has to load the model */
    const char *body = test_format("{'baskets':%s}", lists_of(sets, G_N_ELEMENTS(sets)));
    const cJSON *reply = evaluate(daemon, limits, body, 200);
    assert_near(number_at(reply, "rows"), 40, 0);
    assert_near(number_at(reply, "baskets"), baskets, 0);
    assert_near(number_at(reply, "hidden"), hidden, 0);
    assert_near(number_at(reply, "infrequent"), infrequent, 0);
    assert_near(number_at(reply, "metrics.hits"), hits, 0);
    assert_near(number_at(reply, "metrics.hit_rate"), hits / hidden, 0);
    assert_near(number_at(reply, "baseline.hits"), popular_hits, 0);
    assert_near(number_at(reply, "baseline.hit_rate"), popular_hits / hidden, 0);
    ck_assert(cJSON_IsFalse(json_at(reply, "sampled")));
}

/* The baskets {tea, jam} twice, {oat} and {tea, oat}. */
static const struct {
    const char *reading, *columns, *layout, *body;
} forms[] = {
    {"format=baskets", "", "", "tea,jam\njam,tea\noat\ntea,oat\n"},
    {"", "", "", "{'baskets':[['tea','jam'],['jam','tea'],['oat'],['tea','oat']]}"},
    {"", "basket_column=order&item_column=item", "",
     "order,item\n1,tea\n2,jam\n1,jam\n2,tea\n3,oat\n4,tea\n4,oat\n"},
    {"", "", "layout=quantities", "order,tea,jam,oat\n1,2,3.5,0\n2,1,1,\n3,0,,1\n4,1,0,2\n"},
    {"", "", "layout=quantities",
     "[{'tea':2,'jam':1},{'tea':1,'jam':true},{'oat':1},{'oat':2,'tea':1}]"},
    {"", "", "layout=slots", "id,item1,item2\n1,tea,jam\n2,jam,tea\n3,oat,\n4,tea,oat\n"},
};

/* With one offer, only the hidden oat is missed. */
static void assert_hits(const cJSON *reply)
{
    assert_near(number_at(reply, "rows"), 4, 0);
    assert_near(number_at(reply, "hidden"), 6, 0);
    assert_near(number_at(reply, "metrics.hits"), 5, 0);
}

TEST_EACH(baskets_in_any_form_score_a_model_of_any_form, G_N_ELEMENTS(forms))
{
    Daemon *daemon = daemon_start(NULL);
    const char *body = forms[_i].body, *reading = forms[_i].reading;
    bool is_long = *forms[_i].columns;
    train(daemon, test_format("%s&%s", reading, forms[_i].columns), body);
    assert_hits(evaluate(daemon, test_format("limit=1&%s", reading), body, 200));
    api_put(daemon, test_format("/v1/datasets/d?%s", reading), body, 201);
    assert_hits(evaluate(daemon, "limit=1&dataset=d", "", 200));
    for (size_t f = 0; f < G_N_ELEMENTS(forms); f++) {
        const char *query = test_format("limit=1&%s&%s&%s", forms[f].reading, forms[f].columns,
                                        is_long ? forms[f].layout : "");
        assert_hits(evaluate(daemon, query, forms[f].body, 200));
    }
}

/* Alone, each held-out table would be guessed to have another layout, or another column. */
static const struct {
    const char *query, *training, *held_out;
} misleading[] = {
    {"", "tea,jam,oat\n2,3,0\n1,1,0\n0,0,1\n0,0,2\n", "TEA,jam\n40,70\n"},
    {"", "kids,town\n0,north\n1,south\n2,west\n1,south\n", "kids,town\n1,south\n"},
    {"layout=attributes", "tea,jam\n2,3\n2,3\n0,5\n", "tea,jam\n2,3\n"},
    {"", "p,q\ntea,jam\njam,tea\noat,rye\nrye,oat\ntea,jam\n", "p,q\ntea,jam\n"},
    {"exclude=gift", "p,q,gift\ntea,jam,oat\njam,tea,oat\noat,rye,tea\nrye,oat,tea\n",
     "p,q,gift\ntea,jam,oat\n"},
};

TEST_EACH(a_wide_table_is_read_as_the_training_table_was, G_N_ELEMENTS(misleading))
{
    Daemon *daemon = daemon_start(NULL);
    train(daemon, misleading[_i].query, misleading[_i].training);
    const cJSON *reply = evaluate(daemon, "limit=1", misleading[_i].held_out, 200);
    assert_near(number_at(reply, "hidden"), 2, 0);
    assert_near(number_at(reply, "metrics.hits"), 2, 0);
}

TEST(unknown_items_are_misses_and_unusable_requests_are_refused)
{
    Daemon *daemon = daemon_start(NULL);
    train(daemon, forms[0].reading, forms[0].body);
    const cJSON *reply = evaluate(daemon, "format=baskets", "tea,rye\n", 200);
    assert_near(number_at(reply, "metrics.hit_rate"), 0.5, 0);
    assert_near(number_at(reply, "infrequent"), 1, 0);
    assert_contains(warning_in(reply, "unknown_item"), "rye");
    assert_error(evaluate(daemon, "format=baskets", "tea\njam\n", 422), "two items");
    assert_error(evaluate(daemon, "", forms[2].body, 422), "basket_column");
    assert_error(evaluate(daemon, "", "x,y\n5,6\n7,9\n", 422), "no column");
    assert_error(evaluate(daemon, "limit=0", forms[1].body, 422), "limit");
    assert_error(evaluate(daemon, "threshold=0.5", forms[1].body, 422), "threshold");
    assert_error(evaluate(daemon, "dataset=d", forms[1].body, 422), "only one");
}
