#include "support/samples.h"
#include "support/training.h"

/* y is 2 x in the north and 5 x in the south. Rows are a day apart, at noon, from 1 January. */
static void shop_row(GString *csv, size_t row, Rng *rng G_GNUC_UNUSED)
{
    g_string_append_printf(csv, "%s,2027-%02zu-%02zuT12:00Z,%zu,%zu", row % 2 ? "south" : "north",
                           1 + row / 20, 1 + row % 20, row, row * (row % 2 ? 5 : 2));
}

static const char *shops(void)
{
    return generated_csv("region,day,x,y", 60, 1, shop_row);
}

static Daemon *start(const char *flags)
{
    Daemon *daemon = daemon_start(flags);
    api_put(daemon, "/v1/datasets/shops", shops(), 201);
    return daemon;
}

#define LINE "'algorithm':'linear_regression','target':'y','features':['x'],'dataset':'shops'"

TEST(training_uses_the_selected_rows_and_records_the_selection)
{
    Daemon *daemon = start(NULL);
    const cJSON *job =
        api_post(daemon, "/v1/models/m/train?wait=60",
                 "{" LINE ",'where':{'region':'south','day':{'max':'2027-02-20'}}}", 201);
    assert_near(number_at(job, "model.rows"), 20, 0);
    ck_assert_int_eq(slope_of(daemon, "m"), 5);
    daemon_restart(daemon);
    ck_assert_str_eq(printed_at(api_get(daemon, "/v1/models/m", 200), "request.where"),
                     "{'region':'south','day':{'max':'2027-02-20'}}");
}

TEST(a_job_selects_the_same_rows_after_a_restart)
{
    Daemon *daemon = start("--threads 1");
    const char *blockers[] = {submit_endless(daemon, "a"), submit_endless(daemon, "b")};
    const cJSON *accepted[] = {
        api_post(daemon, "/v1/models/a/train", "{" LINE ",'where':{'region':'north'}}", 202),
        api_post(daemon,
                 "/v1/models/b/train?algorithm=linear_regression&target=y&features=x"
                 "&where={\"region\":\"north\"}",
                 shops(), 202)};
    api_post(daemon, "/v1/datasets/shops/rows", "region,day,x,y\nnorth,2027-05-01,1,900\n", 200);
    daemon_kill(daemon);
    daemon_restart(daemon);
    for (size_t i = 0; i < 2; i++)
        api_post(daemon, test_format("%s/cancel", blockers[i]), NULL, 200);
    for (size_t i = 0; i < 2; i++) {
        const char *job = test_format("/v1/jobs/%s", string_at(accepted[i], "id"));
        assert_near(number_at(await_state(daemon, job, "succeeded"), "model.rows"), 30, 0);
        ck_assert_int_eq(slope_of(daemon, i ? "b" : "a"), 2);
    }
}

TEST(an_excluded_column_that_selects_rows_must_be_readable)
{
    assert_error(api_post(daemon_start(NULL),
                          "/v1/models/m/train?algorithm=pca&exclude=day"
                          "&where={\"Day\":{\"min\":\"2027-02-01\"}}",
                          "day,x\n01/02/2027,1\n02/03/2027,2\n", 422),
                 "date_order");
}

TEST(serving_calls_take_the_selected_rows)
{
    Daemon *daemon = start(NULL);
    api_post(daemon, "/v1/models/m/train?wait=60", "{" LINE ",'where':{'region':'north'}}", 201);
    const cJSON *reply = api_post(
        daemon, "/v1/models/m/predict?dataset=shops&keep=x&where={\"x\":[7,3,99]}", NULL, 200);
    ck_assert_uint_eq(length_at(reply, "predictions"), 2);
    assert_near(number_at(reply, "predictions.0"), 6, 1e-9);
    assert_near(number_at(reply, "predictions.1"), 14, 1e-9);

    reply = api_post(daemon, "/v1/models/m/explain?dataset=shops&where={\"day\":\"2027-03\"}", NULL,
                     200);
    ck_assert_uint_eq(length_at(reply, "explanations"), 20);

    /* The south's x are 1, 3 ... 59, and each is missed by 3 x. */
    reply = api_post(daemon, "/v1/models/m/evaluate?dataset=shops&where={\"region\":\"south\"}",
                     NULL, 200);
    assert_near(number_at(reply, "metrics.mae"), 90, 1e-9);
}

TEST(rules_are_evaluated_on_the_selected_baskets)
{
    Daemon *daemon = daemon_start(NULL);
    api_put(daemon, "/v1/datasets/carts?format=baskets",
            repeated_text("", "tea,milk\nbread,jam\nbread,jam\n", 10), 201);
    api_post(daemon, "/v1/models/r/train?algorithm=association_rules&dataset=carts&wait=60", NULL,
             201);
    const cJSON *reply = api_post(
        daemon, "/v1/models/r/evaluate?dataset=carts&where={\"items\":\"tea\"}", NULL, 200);
    assert_near(number_at(reply, "baskets"), 10, 0);
}

TEST(a_useless_selection_is_refused)
{
    Daemon *daemon = start(NULL);
    train_line(daemon, "m", 2, "");
    assert_error(api_post(daemon, "/v1/models/m/train", "{" LINE ",'where':{'x':-1}}", 422),
                 "where selects no rows");
    assert_error(api_post(daemon, "/v1/models/m/train", "{" LINE ",'where':{'regoin':1}}", 422),
                 "did you mean \"region\"");
    assert_error(api_post(daemon, "/v1/models/m/predict?dataset=shops&where={\"x\":[]}", NULL, 422),
                 "where selects no rows");
    assert_error(api_post(daemon, "/v1/models/m/predict?where={\"x\":1}", "x\n1\n2\n", 422),
                 "name one with dataset");
}
