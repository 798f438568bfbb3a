/* Times of day, units and tags, from upload to prediction. */
#include "support/daemon.h"

#include "fitd/math/rng.h"

enum { TAGS = 4 };
static const char *const tags[TAGS] = {"red", "on sale", "x", "large"};
static const double tag_effects[TAGS] = {10, -20, 5, 0};

/* The price is 2 a kilogram, 30 more in the hour from 08:00, and the effect of each tag. */
static const char *parcels(size_t rows, uint64_t seed, const char *last_tag)
{
    g_autoptr(GString) csv = g_string_new("at,weight,labels,price,dear\n");
    Rng rng = rng_stream(seed, 0);
    for (size_t row = 0; row < rows; row++) {
        size_t hour = 6 + rng_below(&rng, 5), weight = 1 + rng_below(&rng, 20);
        size_t chosen = 1 + rng_below(&rng, (1 << TAGS) - 1);
        double price = 2.0 * (double)weight + (hour == 8 ? 30 : 0);
        g_string_append_printf(csv, "%zu:%02zu,%zu kg,", hour, rng_below(&rng, 60), weight);
        for (size_t t = 0; t < TAGS; t++) {
            if (chosen >> t & 1) {
                g_string_append_printf(csv, "%s%s", t + 1 < TAGS ? tags[t] : last_tag,
                                       chosen >> (t + 1) ? "|" : "");
                price += tag_effects[t];
            }
        }
        g_string_append_printf(csv, ",%g,%s\n", price, price > 25 ? "yes" : "no");
    }
    return test_format("%s", csv->str);
}

static Daemon *start_with_parcels(void)
{
    Daemon *daemon = daemon_start(NULL);
    api_put(daemon, "/v1/datasets/d", parcels(200, 1, "large"), 201);
    return daemon;
}

static const cJSON *train(Daemon *daemon, const char *query)
{
    const char *path =
        test_format("/v1/models/m/train?wait=100&dataset=d&promote=true&algorithm=%s", query);
    return json_at(api_post(daemon, path, "", 201), "model");
}

TEST(a_stored_model_knows_the_hour_the_unit_and_each_tag)
{
    Daemon *daemon = start_with_parcels();
    const cJSON *model = train(daemon, "linear_regression&target=price&exclude=dear");
    ck_assert_str_eq(string_at(model, "features.1.unit"), "kg");
    ck_assert_str_eq(string_at(model, "features.2.separator"), "|");
    daemon_restart(daemon);
    const char *rows =
        "at,weight,labels\n8:15 am,3kg,on sale|x\n09:59:59,3,X | red|x|green\n7.5,3 kg,\n";
    const cJSON *reply = api_post(daemon, "/v1/models/m/predict", rows, 200);
    assert_near(number_at(reply, "predictions.0"), 6 + 30 - 20 + 5, 1e-6);
    assert_near(number_at(reply, "predictions.1"), 6 + 10 + 5, 1e-6);
    assert_near(number_at(reply, "predictions.2"), 6, 1e-6);
    ck_assert_int_eq(cJSON_GetArraySize(json_at(reply, "warnings")), 1);
    ck_assert_str_eq(string_at(reply, "warnings.0.code"), "unseen_category");
    ck_assert(strstr(string_at(reply, "warnings.0.message"), "green"));
    assert_error(
        api_post(daemon, "/v1/models/m/predict", "{'at':'8:00','weight':'3 lb','labels':'x'}", 422),
        "convert it to kg");
}

TEST(times_come_back_as_times_and_select_rows)
{
    Daemon *daemon = daemon_start(NULL);
    api_put(daemon, "/v1/datasets/d", "at,w\n1:53 pm,5 kg\n08:00:30,7 kg\n", 201);
    const cJSON *reply =
        api_get(daemon, "/v1/datasets/d/rows?where={\"at\":{\"min\":\"1pm\"},\"w\":\"5kg\"}", 200);
    ck_assert_str_eq(printed_at(reply, "rows"), "[['13:53',5]]");
    api_post(daemon, "/v1/models/m/train?wait=100&dataset=d&algorithm=pca", "", 201);
    reply = api_post(daemon, "/v1/models/m/transform?dataset=d&keep=at", "", 200);
    ck_assert_str_eq(printed_at(reply, "kept.at"), "['13:53','08:00:30']");
}

TEST(a_model_that_has_them_as_categories_finds_its_levels_in_a_data_set)
{
    Daemon *daemon = daemon_start(NULL);
    const char *csv = "at,w,y\n1:53 pm,5kg,1\n8:00 am,5kg,2\n1:53 pm,7kg,4\n8:00 am,7kg,5\n";
    api_put(daemon, "/v1/datasets/d", csv, 201);
    api_post(daemon,
             "/v1/models/m/"
             "train?wait=100&algorithm=linear_regression&target=y&types=at:category,w:category",
             csv, 201);
    ck_assert_str_eq(
        printed_at(api_post(daemon, "/v1/models/m/predict?dataset=d", "", 200), "predictions"),
        printed_at(api_post(daemon, "/v1/models/m/predict", csv, 200), "predictions"));
}

TEST(drift_sees_one_tag_replace_another_of_its_length)
{
    Daemon *daemon = start_with_parcels();
    train(daemon, "linear_regression&target=price&exclude=dear");
    for (int changed = 0; changed < 2; changed++) {
        api_post(daemon, "/v1/models/m/predict",
                 parcels(changed ? 2000 : 300, 2, changed ? "small" : "LARGE"), 200);
        const cJSON *feature = json_at(api_get(daemon, "/v1/models/m/drift", 200), "features.2");
        ck_assert_str_eq(string_at(feature, "name"), "labels");
        ck_assert_int_eq(cJSON_IsTrue(json_at(feature, "drifted")), changed);
    }
}

TEST(each_tag_is_an_item_of_association_rules)
{
    Daemon *daemon = daemon_start(NULL);
    api_put(daemon, "/v1/datasets/d", "pack,labels\n5 kg,a|b\n5 kg,c|a\n1 kg,b|c\n5 kg,a\n", 201);
    train(daemon, "association_rules");
    const cJSON *reply =
        api_post(daemon, "/v1/models/m/recommend", "{'carts':[['labels=a']]}", 200);
    ck_assert_str_eq(string_at(reply, "recommendations.0.0.item"), "pack=5 kg");
}
