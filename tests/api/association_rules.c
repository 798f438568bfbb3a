#include "support/daemon.h"

static const char *const groceries =
    "{'baskets':[['牛奶','面包','黄油'],['面包','黄油'],['牛奶','面包','饼干'],"
    "['牛奶','面包','黄油','饼干'],['牛奶','饼干']]}";

static const cJSON *train(Daemon *daemon, const char *query, const char *body, int status)
{
    const char *path = "/v1/models/shop/train?algorithm=association_rules&wait=60";
    return api_post(daemon, test_format("%s&%s", path, query), body, status);
}

static const cJSON *rules_between(Daemon *daemon, const char *antecedent, const char *consequent)
{
    g_autofree char *left = g_uri_escape_string(antecedent, NULL, false);
    g_autofree char *right = g_uri_escape_string(consequent, NULL, false);
    const char *path = "/v1/models/shop/rules?sort=support";
    return api_get(daemon, test_format("%s&antecedent=%s&consequent=%s", path, left, right), 200);
}

static void assert_rule(const cJSON *answer, double support, double confidence, double lift)
{
    assert_near(number_at(answer, "rules.0.support"), support, 0);
    assert_near(number_at(answer, "rules.0.confidence"), confidence, 0);
    assert_near(number_at(answer, "rules.0.lift"), lift, 0);
}

TEST_EACH(the_textbook_baskets_give_their_rules_after_a_restart, 2)
{
    Daemon *daemon = daemon_start(NULL);
    const char *query =
        test_format("min_support=0.4&min_confidence=0.6&method=%s", _i ? "apriori" : "auto");
    ck_assert_str_eq(printed_at(train(daemon, query, groceries, 201), "model.details"),
                     "{'baskets':5,'itemsets':11,'rules':16}");
    daemon_restart(daemon);
    assert_rule(rules_between(daemon, "面包", "牛奶"), 0.6, 0.75, 0.9375);
    assert_rule(rules_between(daemon, "面包", "黄油"), 0.6, 0.75, 1.25);

    const cJSON *page = api_get(daemon, "/v1/models/shop/itemsets?offset=9&limit=5", 200);
    assert_near(number_at(page, "total"), 11, 0);
    ck_assert_uint_eq(length_at(page, "itemsets"), 2);
}

TEST(every_item_is_listed_even_if_it_is_rare)
{
    Daemon *daemon = daemon_start(NULL);
    train(daemon, "min_support=0.5",
          "{'baskets':[['tea','jam'],['tea','saffron'],['tea','jam'],['oat']]}", 201);
    ck_assert_str_eq(printed_at(api_get(daemon, "/v1/models/shop/items", 200), "items"),
                     "[{'item':'jam','support':0.5},{'item':'oat','support':null},"
                     "{'item':'saffron','support':null},{'item':'tea','support':0.75}]");
    const cJSON *page = api_get(daemon, "/v1/models/shop/items?offset=1&limit=1", 200);
    assert_near(number_at(page, "total"), 4, 0);
    ck_assert_str_eq(printed_at(page, "items"), "[{'item':'oat','support':null}]");
    ck_assert_uint_eq(length_at(api_get(daemon, "/v1/models/shop/items?offset=9", 200), "items"),
                      0);
}

TEST(a_cart_gets_linked_items_and_then_popular_ones)
{
    Daemon *daemon = daemon_start(NULL);
    const char *path = "/v1/models/shop/recommend";
    train(daemon, "min_support=0.4", groceries, 201);
    const cJSON *answer = api_post(daemon, path, "{'items':['面包','tea'],'limit':2}", 200);
    ck_assert_str_eq(printed_at(answer, "recommendations"),
                     "[{'item':'黄油','popular':false,'support':0.6,'confidence':0.75,'lift':1.25,"
                     "'because':['面包']},"
                     "{'item':'牛奶','popular':true,'support':0.8,'confidence':null,'lift':null,"
                     "'because':[]}]");
    assert_contains(warning_in(answer, "unknown_item"), "tea");
    ck_assert_uint_eq(length_at(api_post(daemon, path, "{'items':[]}", 200), "recommendations"), 4);
    assert_error(api_post(daemon, path, "{}", 422), "items");
}

TEST(a_threshold_is_not_lost_to_rounding)
{
    g_autoptr(GString) baskets = g_string_new("");
    for (int b = 0; b < 100; b++)
        g_string_append(baskets, b < 7 ? "tea,jam\n" : "oat\n");
    const cJSON *job =
        train(daemon_start(NULL), "format=baskets&min_support=0.07", baskets->str, 201);
    assert_near(number_at(job, "model.details.itemsets"), 4, 0);
}

TEST(itemsets_without_end_are_refused_until_capped)
{
    Daemon *daemon = daemon_start(NULL);
    g_autoptr(GString) basket = g_string_new("i0");
    for (int item = 1; item < 40; item++)
        g_string_append_printf(basket, ",i%d", item);
    assert_error(train(daemon, "format=baskets&min_support=0.5", basket->str, 422), "max_len");
    api_get(daemon, "/v1/models/shop", 404);
    const cJSON *job = train(daemon, "format=baskets&min_support=0.5&max_len=2", basket->str, 201);
    assert_near(number_at(job, "model.details.itemsets"), 40 + 780, 0);
}

TEST(an_item_twice_in_a_basket_counts_once)
{
    Daemon *daemon = daemon_start(NULL);
    train(daemon, "format=baskets", "tea,tea,jam\njam\n", 201);
    assert_rule(rules_between(daemon, "tea", "jam"), 0.5, 1, 1);
    assert_rule(rules_between(daemon, "jam", "tea"), 0.5, 0.5, 1);
}

TEST(items_that_look_like_numbers_stay_as_typed)
{
    Daemon *daemon = daemon_start(NULL);
    train(daemon, "basket_column=order&item_column=sku", "order,sku\n1.1,1.10\n1.1,1.1\n1.10,2\n",
          201);
    assert_rule(rules_between(daemon, "1.10", "1.1"), 0.5, 1, 2);
}

TEST(a_long_table_is_grouped_by_its_basket_column)
{
    Daemon *daemon = daemon_start(NULL);
    const char *sales = "order_id,sku,price\n1,35,2\n2,35,2\n1,156,3\n3,7,1\n1,35,2\n4,7,1\n";
    assert_error(train(daemon, "item_column=sku", sales, 422), "basket_column");
    const cJSON *job = train(daemon, "basket_column=order_id&item_column=sku", sales, 201);
    assert_near(number_at(job, "model.details.baskets"), 4, 0);
    assert_rule(rules_between(daemon, "35", "156"), 0.25, 0.5, 2);
    const cJSON *answer = api_post(daemon, "/v1/models/shop/recommend", "{'items':[156]}", 200);
    ck_assert_str_eq(
        printed_at(answer, "recommendations.0"),
        "{'item':'35','popular':false,'support':0.25,'confidence':1,'lift':2,'because':['156']}");
}

TEST(a_wide_table_gives_an_item_for_each_cell)
{
    Daemon *daemon = daemon_start(NULL);
    const char *visits = "size,milk,member\nbig,1,true\nbig,1,false\nsmall,0,true\n,0,false\n";
    train(daemon, "min_support=0.5", visits, 201);
    ck_assert_str_eq(printed_at(api_get(daemon, "/v1/models/shop/itemsets", 200), "itemsets"),
                     "[{'items':['member'],'count':2,'support':0.5},"
                     "{'items':['milk'],'count':2,'support':0.5},"
                     "{'items':['size=big'],'count':2,'support':0.5},"
                     "{'items':['milk','size=big'],'count':2,'support':0.5}]");
}

static const struct {
    const char *reading, *body;
} same_baskets[] = {
    {"", "order,tea,jam,oat\n1,2,3.5,0\n2,1,1,\n3,0,,1\n4,1,0,2\n"},
    {"", "[{'tea':2,'jam':1},{'tea':1,'jam':true},{'oat':1},{'oat':2,'tea':1}]"},
    {"", "id,item1,item2\n1,tea,jam\n2,jam,tea\n3,oat,\n4,tea,oat\n"},
    {"header=false", "tea,jam,\njam,tea,\noat,,\ntea,oat,\n"},
};

TEST_EACH(quantities_and_slots_give_plain_items_from_a_body_or_a_data_set,
          G_N_ELEMENTS(same_baskets))
{
    Daemon *daemon = daemon_start(NULL);
    const char *reading = same_baskets[_i].reading, *body = same_baskets[_i].body;
    api_put(daemon, test_format("/v1/datasets/sales?%s", reading), body, 201);
    for (int stored = 0; stored < 2; stored++) {
        train(daemon, stored ? "dataset=sales" : reading, stored ? "" : body, 201);
        assert_near(number_at(api_get(daemon, "/v1/models/shop/itemsets", 200), "total"), 5, 0);
        assert_rule(rules_between(daemon, "jam", "tea"), 0.5, 1, 4.0 / 3);
    }
}
