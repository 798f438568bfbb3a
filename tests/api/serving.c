#include "support/training.h"

#include <pthread.h>
#include <stdatomic.h>

static void train(Daemon *daemon, const char *query, const char *table)
{
    api_post(daemon, test_format("/v1/models/m/train?wait=60&%s", query), table, 201);
}

TEST(columns_are_matched_by_name_in_every_form_of_table)
{
    static const char *const bodies[] = {
        "{'h':3,'w':2}",
        "[{' H ':'3','extra':true,'W':2}]",
        "{'columns':['h','w'],'rows':[[3,2]]}",
        "[[2,3]]",
        "h,w\n3,2\n",
    };
    Daemon *daemon = daemon_start(NULL);
    train(daemon, "algorithm=linear_regression&target=y", "w,h,y\n1,0,1\n0,1,10\n2,2,22\n5,1,15\n");
    for (size_t i = 0; i < G_N_ELEMENTS(bodies); i++) {
        const cJSON *reply = api_post(daemon, "/v1/models/m/predict", bodies[i], 200);
        assert_near(number_at(reply, "predictions.0"), 32, 1e-9);
        ck_assert_str_eq(string_at(reply, "model"), "m");
        assert_near(number_at(reply, "version"), 1, 0);
        ck_assert_str_eq(printed_at(reply, "warnings"), "[]");
    }
    assert_error(api_post(daemon, "/v1/models/m/predict", "{'w':2}", 422), "\"h\"");
}

TEST(codes_and_na_stay_categories)
{
    Daemon *daemon = daemon_start(NULL);
    train(daemon, "algorithm=logistic_regression&target=region&C=100",
          "code,region\n007,NA\n07,EU\n7,AS\n007,NA\n07,EU\n7,AS\n");
    const cJSON *reply =
        api_post(daemon, "/v1/models/m/predict", "[{'code':'007'},{'code':'07'},{'code':7}]", 200);
    ck_assert_str_eq(printed_at(reply, "predictions"), "['NA','EU','AS']");
    reply = api_post(daemon, "/v1/models/m/predict", "{'code':'0007'}", 200);
    assert_contains(string_at(reply, "warnings.0.message"), "0007");
}

TEST(a_threshold_moves_the_label)
{
    Daemon *daemon = daemon_start(NULL);
    train(daemon, "algorithm=logistic_regression&target=y", "x,y\n1,no\n2,no\n3,yes\n4,yes\n");
    const char *rows = "[{'x':2},{'x':3}]";
    ck_assert_str_eq(printed_at(api_post(daemon, "/v1/models/m/predict", rows, 200), "predictions"),
                     "['no','yes']");
    const cJSON *reply = api_post(daemon, "/v1/models/m/predict?threshold=0.1", rows, 200);
    ck_assert_str_eq(printed_at(reply, "predictions"), "['yes','yes']");
    assert_error(api_post(daemon, "/v1/models/m/predict?threshold=2", rows, 422), "threshold");
}

TEST(a_row_gets_the_same_bits_alone_in_a_batch_and_from_a_data_set)
{
    enum { ROWS = 5000 };
    g_autoptr(GString) csv = g_string_new("x\n");
    for (int row = 0; row < ROWS; row++)
        g_string_append_printf(csv, "%d.37\n", row);
    Daemon *daemon = daemon_start(NULL);
    train_line(daemon, "m", 7, "");
    api_put(daemon, "/v1/datasets/d", csv->str, 201);

    const cJSON *batch = api_post(daemon, "/v1/models/m/predict", csv->str, 200);
    ck_assert_uint_eq(length_at(batch, "predictions"), ROWS);
    ck_assert_str_eq(
        printed_at(batch, "predictions"),
        printed_at(api_post(daemon, "/v1/models/m/predict?dataset=d", NULL, 200), "predictions"));
    const cJSON *single = api_post(daemon, "/v1/models/m/predict", "{'x':4321.37}", 200);
    assert_near(number_at(single, "predictions.0"), number_at(batch, "predictions.4321"), 0);

    /* Short enough to be read in place, but too many rows to be answered there. */
    g_string_truncate(csv, (size_t)(strstr(csv->str, "\n1500.") - csv->str));
    const cJSON *part = api_post(daemon, "/v1/models/m/predict", csv->str, 200);
    assert_near(number_at(part, "predictions.1499"), number_at(batch, "predictions.1499"), 0);
}

TEST(projections_go_there_and_back)
{
    Daemon *daemon = daemon_start(NULL);
    train(daemon, "algorithm=pca&n_components=1", "a,b\n1,2\n2,3\n3,4\n");
    const cJSON *reply = api_post(daemon, "/v1/models/m/transform", "{'a':3,'b':4}", 200);
    assert_near(number_at(reply, "projections.0.0"), M_SQRT2, 1e-12);
    reply =
        api_post(daemon, "/v1/models/m/inverse_transform", printed_at(reply, "projections"), 200);
    assert_near(number_at(reply, "rows.0.1"), 4, 1e-12);
    assert_error(api_post(daemon, "/v1/models/m/predict", "{'a':3,'b':4}", 422), "transform");
}

TEST(an_algorithms_queries_take_the_url_and_the_body)
{
    Daemon *daemon = daemon_start(NULL);
    train(daemon, "algorithm=association_rules",
          "{'baskets':[['tea','jam'],['tea','jam'],['oat']]}");
    const cJSON *rules = api_get(daemon, "/v1/models/m@1/rules?limit=1", 200);
    ck_assert_str_eq(string_at(rules, "model"), "m");
    ck_assert_uint_eq(length_at(rules, "rules"), 1);
    assert_near(number_at(rules, "total"), 2, 0);
    const cJSON *advice =
        api_post(daemon, "/v1/models/m/recommend?limit=1", "{'items':['tea']}", 200);
    ck_assert_uint_eq(length_at(advice, "recommendations"), 1);
    ck_assert_str_eq(string_at(advice, "recommendations.0.item"), "jam");
    advice = api_post(daemon, "/v1/models/m/recommend", "{'items':['rye']}", 200);
    assert_contains(string_at(advice, "warnings.0.message"), "rye");
    assert_error(api_get(daemon, "/v1/models/m/recommend", 405), "POST");
    assert_error(api_get(daemon, "/v1/models/m/rules?min_lfit=1", 422), "min_lift");
}

typedef struct {
    Daemon *daemon;
    bool may_be_absent;
    atomic_bool done;
} Race;

/* Version N of the model has slope N. */
static void *predict_until_done(void *context)
{
    Race *race = context;
    while (!race->done) {
        const Reply *reply =
            api_send(race->daemon, "POST", "/v1/models/m/predict", .body = "x\n1\n");
        if (reply->status == 404 && race->may_be_absent)
            continue;
        const cJSON *json = expect_status(reply, 200);
        assert_near(number_at(json, "predictions.0"), number_at(json, "version"), 1e-9);
    }
    return NULL;
}

TEST_EACH(predictions_stay_right_while_versions_or_the_model_are_deleted, 2)
{
    Race race = {daemon_start(NULL), .may_be_absent = _i == 1};
    pthread_t clients[3];
    train_line(race.daemon, "m", 1, "");
    for (size_t i = 0; i < G_N_ELEMENTS(clients); i++)
        pthread_create(&clients[i], NULL, predict_until_done, &race);
    for (int version = 2; version <= 25; version++) {
        if (race.may_be_absent) {
            api_delete(race.daemon, "/v1/models/m", 204);
            api_post(race.daemon, "/v1/models/m/predict", "{'x':1}", 404);
        }
        train_line(race.daemon, "m", version, "");
        if (!race.may_be_absent)
            api_delete(race.daemon, test_format("/v1/models/m@%d", version - 1), 204);
        ck_assert_int_eq(slope_of(race.daemon, "m"), version);
    }
    race.done = true;
    for (size_t i = 0; i < G_N_ELEMENTS(clients); i++)
        pthread_join(clients[i], NULL);
}
