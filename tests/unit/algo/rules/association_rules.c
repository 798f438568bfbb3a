#include "fitd/base/budget.h"
#include "fitd/math/rng.h"
#include "support/fitting.h"

/* Small enough for brute force. A set is a bit mask of the items "a", "b"... */
enum { ITEMS = 7, SETS = 1 << ITEMS };

typedef struct {
    const Table *table;
    size_t counts[SETS];
} Shop;

static const char *list_of(unsigned set)
{
    g_autoptr(GString) list = g_string_new("");
    for (int item = 0; item < ITEMS; item++)
        if (set >> item & 1)
            g_string_append_printf(list, "%s'%c'", list->len ? "," : "", 'a' + item);
    return test_format("[%s]", list->str);
}

static unsigned set_at(const cJSON *root, const char *path)
{
    unsigned set = 0;
    const cJSON *list = json_at(root, path), *item;
    cJSON_ArrayForEach (item, list)
        set |= 1u << (item->valuestring[0] - 'a');
    return set;
}

static size_t length_of(unsigned set)
{
    return (size_t)__builtin_popcount(set);
}

static Shop random_shop(Rng *rng)
{
    Shop shop = {0};
    size_t baskets = 10 * (1 + rng_below(rng, 10));
    double density = 0.2 + 0.6 * rng_uniform(rng);
    g_autoptr(GString) body = g_string_new("a,b,c,d,e,f,g");
    for (size_t b = 0; b < baskets; b++) {
        unsigned basket = 0;
        for (int item = 0; item < ITEMS; item++) {
            unsigned bought = rng_uniform(rng) < density;
            basket |= bought << item;
            g_string_append_printf(body, "%c%u", item ? ',' : '\n', bought);
        }
        for (unsigned set = 0; set < SETS; set++)
            shop.counts[set] += (set & basket) == set;
    }
    shop.table = table_from(body->str);
    return shop;
}

static Model *fit_rules(const Table *table, const char *params)
{
    return fit(table, test_format("{'algorithm':'association_rules','params':{%s}}", params));
}

/* The thresholds are in tenths, so that many counts fall just on them. */
typedef struct {
    size_t support, confidence, lift, max_len, max_consequent;
} Settings;

static bool is_frequent(const Shop *shop, Settings settings, unsigned set)
{
    return set != 0 && 10 * shop->counts[set] >= settings.support * shop->counts[0] &&
           length_of(set) <= settings.max_len;
}

static bool is_rule(const Shop *shop, Settings settings, unsigned left, unsigned right)
{
    const size_t *counts = shop->counts;
    return left && right && !(left & right) && is_frequent(shop, settings, left | right) &&
           length_of(right) <= settings.max_consequent &&
           10 * counts[left | right] >= settings.confidence * counts[left] &&
           10 * counts[left | right] * counts[0] >= settings.lift * counts[left] * counts[right];
}

static void check_itemsets(const Shop *shop, Settings settings, const Model *model)
{
    bool seen[SETS] = {0};
    const cJSON *list = json_at(ask(model, "itemsets", "{'limit':1000}"), "itemsets"), *entry;
    double previous = INFINITY;
    cJSON_ArrayForEach (entry, list) {
        unsigned set = set_at(entry, "items");
        ck_assert(!seen[set] && number_at(entry, "count") <= previous);
        ck_assert_str_eq(printed_at(entry, "items"), list_of(set));
        assert_near(number_at(entry, "count"), shop->counts[set], 0);
        assert_near(number_at(entry, "support"), (double)shop->counts[set] / shop->counts[0], 0);
        seen[set] = true;
        previous = number_at(entry, "count");
    }
    for (unsigned set = 0; set < SETS; set++)
        assert_near(seen[set], is_frequent(shop, settings, set), 0);
}

static void check_measures(const Shop *shop, const cJSON *rule, unsigned left, unsigned right)
{
    double all = shop->counts[0], both = shop->counts[left | right] / all;
    double before = shop->counts[left] / all, after = shop->counts[right] / all;
    assert_near(number_at(rule, "count"), shop->counts[left | right], 0);
    assert_near(number_at(rule, "support"), both, 1e-15);
    assert_near(number_at(rule, "confidence"), both / before, 1e-15);
    assert_near(number_at(rule, "lift"), both / before / after, 1e-14);
    assert_near(number_at(rule, "leverage"), both - before * after, 1e-15);
    if (both == before)
        assert_near(cJSON_IsNull(json_at(rule, "conviction")), true, 0);
    else
        assert_near(number_at(rule, "conviction"), (1 - after) / (1 - both / before), 1e-11);
}

/* The answer must list just the rules whose sides hold the given sets, in order of `sort`. */
static void check_rules(const Shop *shop, Settings settings, const cJSON *answer, const char *sort,
                        unsigned in_left, unsigned in_right)
{
    bool seen[SETS][SETS] = {0};
    const cJSON *list = json_at(answer, "rules"), *rule;
    double previous = INFINITY;
    cJSON_ArrayForEach (rule, list) {
        unsigned left = set_at(rule, "antecedent"), right = set_at(rule, "consequent");
        double score = cJSON_IsNull(json_at(rule, sort)) ? INFINITY : number_at(rule, sort);
        ck_assert(!seen[left][right] && score <= previous);
        check_measures(shop, rule, left, right);
        seen[left][right] = true;
        previous = score;
    }
    for (unsigned left = 0; left < SETS; left++)
        for (unsigned right = 0; right < SETS; right++)
            assert_near(seen[left][right],
                        is_rule(shop, settings, left, right) && (left & in_left) == in_left &&
                            (right & in_right) == in_right,
                        0);
    assert_near(number_at(answer, "total"), length_at(answer, "rules"), 0);
}

TEST_EACH(both_methods_agree_with_brute_force, 24)
{
    Rng rng = rng_stream(7, _i);
    Shop shop = random_shop(&rng);
    Settings settings = {1 + rng_below(&rng, 2), rng_below(&rng, 9), _i % 3 ? 0 : 10 + _i % 4,
                         _i % 5 ? ITEMS : 3, 1 + rng_below(&rng, 5)};
    const Model *model = reloaded(fit_rules(
        shop.table,
        test_format("'min_support':%zue-1,'min_confidence':%zue-1,'min_lift':%zue-1,"
                    "'max_len':%zu,'max_consequent':%zu,'method':'%s'",
                    settings.support, settings.confidence, settings.lift, settings.max_len,
                    settings.max_consequent, _i % 2 ? "auto" : "apriori")));
    check_itemsets(&shop, settings, model);
    check_rules(&shop, settings, ask(model, "rules", "{'limit':5000}"), "lift", 0, 0);
}

TEST_EACH(rules_are_filtered_and_sorted, 12)
{
    static const char *const sorts[] = {"lift",  "confidence", "support",
                                        "count", "leverage",   "conviction"};
    Rng rng = rng_stream(8, _i);
    Shop shop = random_shop(&rng);
    const Model *model = fit_rules(shop.table, "'min_support':0.1,'min_confidence':0");
    Settings asked = {1 + _i % 2, rng_below(&rng, 6), 8 + rng_below(&rng, 3), ITEMS, ITEMS};
    unsigned left = rng_below(&rng, 4), right = rng_below(&rng, 2) << 4;
    const char *sort = sorts[_i / 2];
    const char *query = test_format(
        "{'limit':5000,'sort':'%s','antecedent':%s,'consequent':%s,"
        "'min_support':%zue-1,'min_confidence':%zue-1,'min_lift':%zue-1}",
        sort, list_of(left), list_of(right), asked.support, asked.confidence, asked.lift);
    check_rules(&shop, asked, ask(model, "rules", query), sort, left, right);
}

/* The best confidence for an item from a part of the cart, with a lift above 1; else 0. */
static double best_confidence(const Shop *shop, Settings minimums, unsigned cart, unsigned item)
{
    const size_t *counts = shop->counts;
    double best = 0;
    for (unsigned part = cart; part != 0; part = (part - 1) & cart) {
        size_t both = counts[part | item], expected = counts[part] * counts[item];
        if (10 * both >= counts[0] && 10 * both >= minimums.confidence * counts[part] &&
            both * counts[0] > expected && 10 * both * counts[0] >= minimums.lift * expected)
            best = MAX(best, (double)both / counts[part]);
    }
    return best;
}

static void check_recommendations(const Shop *shop, Settings minimums, unsigned cart,
                                  const cJSON *list)
{
    const size_t *counts = shop->counts;
    unsigned listed = 0;
    double previous = INFINITY;
    const cJSON *entry;
    cJSON_ArrayForEach (entry, list) {
        unsigned item = 1u << (string_at(entry, "item")[0] - 'a'), why = set_at(entry, "because");
        double best = best_confidence(shop, minimums, cart, item);
        double support = number_at(entry, "support"), order = best > 0 ? 1 + best : support;
        ck_assert(!(item & (cart | listed)) && (why & cart) == why && order <= previous);
        assert_near(support, (double)counts[why | item] / counts[0], 0);
        assert_near(cJSON_IsTrue(json_at(entry, "popular")), best == 0, 0);
        if (best == 0) {
            ck_assert(!why && cJSON_IsNull(json_at(entry, "confidence")) &&
                      cJSON_IsNull(json_at(entry, "lift")));
        } else {
            assert_near(number_at(entry, "confidence"), best, 0);
            assert_near(best, (double)counts[why | item] / counts[why], 0);
            assert_near(number_at(entry, "lift"), best * counts[0] / counts[item], 1e-14);
        }
        listed |= item;
        previous = order;
    }
    for (unsigned item = 1; item < SETS; item <<= 1)
        assert_near(!!(listed & item), !(cart & item) && 10 * counts[item] >= counts[0], 0);
}

/* The thresholds are the model's, or else the request's in place of stricter ones. */
TEST_EACH(recommendations_agree_with_brute_force_for_every_cart, 12)
{
    Rng rng = rng_stream(9, _i);
    Shop shop = random_shop(&rng);
    Settings minimums = {.confidence = rng_below(&rng, 9), .lift = 9 + rng_below(&rng, 4)};
    const char *thresholds = test_format(",'min_confidence':%zue-1,'min_lift':%zue-1",
                                         minimums.confidence, minimums.lift);
    const char *trained = _i % 2 ? ",'min_confidence':1,'min_lift':9" : thresholds;
    const Model *model =
        reloaded(fit_rules(shop.table, test_format("'min_support':0.1%s", trained)));
    for (unsigned cart = 0; cart < SETS; cart++) {
        const char *query = test_format("{'items':%s%s}", list_of(cart), _i % 2 ? thresholds : "");
        check_recommendations(&shop, minimums, cart,
                              json_at(ask(model, "recommend", query), "recommendations"));
    }
}

static const char *numbered_items(size_t count)
{
    g_autoptr(GString) list = g_string_new("'i0'");
    for (size_t i = 1; i < count; i++)
        g_string_append_printf(list, ",'i%zu'", i);
    return test_format("[%s]", list->str);
}

TEST(a_large_cart_is_answered)
{
    const Table *table = table_from(test_format("{'baskets':[%s,['x']]}", numbered_items(201)));
    const Model *model = fit_rules(table, "'max_len':2");
    const cJSON *answer =
        ask(model, "recommend", test_format("{'items':%s,'limit':1}", numbered_items(200)));
    ck_assert_str_eq(
        printed_at(answer, "recommendations"),
        "[{'item':'i200','popular':false,'support':0.5,'confidence':1,'lift':2,'because':['i0']}]");
}

TEST(itemsets_are_filtered_and_unusable_items_reported)
{
    const Table *table =
        table_from("{'baskets':[['a','b','c'],['a','b','c'],['a','b'],['a','ab']]}");
    const Model *model = fit_rules(table, "'min_support':0.5");
    const cJSON *answer = ask(model, "itemsets", "{'items':[' b','b'],'min_len':2,'max_len':2}");
    ck_assert_str_eq(printed_at(answer, "itemsets"),
                     "[{'items':['a','b'],'count':3,'support':0.75},"
                     "{'items':['b','c'],'count':2,'support':0.5}]");
    assert_near(number_at(ask(model, "itemsets", "{'min_support':0.75}"), "total"), 3, 0);

    answer = ask(model, "rules", "{'antecedent':['a','ab','abc']}");
    assert_near(number_at(answer, "total"), 0, 0);
    assert_contains(warning_in(answer, "rare_item"), "\"ab\"");
    assert_contains(warning_in(answer, "unknown_item"), "\"abc\"");
}

static const struct {
    const char *params, *remedy;
} no_rule_cases[] = {
    {"'min_support':1", "lower min_support"},
    {"'min_support':0.5", "lower min_support"},
    {"'max_len':1", "raise max_len"},
    {"'min_confidence':0.9", "lower min_confidence or min_support"},
    {"'min_lift':2", "min_lift"},
};

TEST_EACH(finding_no_rule_gives_a_warning, G_N_ELEMENTS(no_rule_cases))
{
    const Table *table = table_from("{'baskets':[['a','b'],['a'],['b']]}");
    const Model *model = reloaded(fit_rules(table, no_rule_cases[_i].params));
    assert_contains(warning_in(document_of(model), "no_rules"), no_rule_cases[_i].remedy);
    ck_assert_uint_eq(length_at(ask(model, "rules", "{}"), "rules"), 0);
}

static const struct {
    size_t items;
    const char *params, *remedy;
} explosions[] = {
    {40, "", "max_len"},
    {40, "'method':'apriori'", "max_len"},
    {3000, "'max_len':3", "max_len"},
    {16, "", "max_consequent"},
};

TEST_EACH(explosions_are_refused_within_a_small_budget, G_N_ELEMENTS(explosions))
{
    Error err;
    Model *model;
    const Table *table =
        table_from(test_format("{'baskets':[%s]}", numbered_items(explosions[_i].items)));
    const char *request =
        test_format("{'algorithm':'association_rules','params':{%s}}", explosions[_i].params);
    budget_set_limit(32 << 20);
    assert_fails(try_fit(table, request, (Progress){0}, &model, &err), ERR_INVALID,
                 explosions[_i].remedy);
}
