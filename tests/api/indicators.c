/* A column of 0 and 1 takes true and false, wherever rows are sent. */
#include "support/daemon.h"

/* The label is the flag. */
static Daemon *trained(const char *algorithm)
{
    g_autoptr(GString) csv = g_string_new("flag,income,y\n");
    for (int r = 0; r < 40; r++)
        g_string_append_printf(csv, "%d,%d,%d\n", r % 2, 30000 + r / 2 * 100, r % 2);
    Daemon *daemon = daemon_start(NULL);
    api_post(daemon, test_format("/v1/models/m/train?algorithm=%s&target=y&wait=30", algorithm),
             csv->str, 201);
    daemon_restart(daemon);
    return daemon;
}

static const char *const bodies[] = {
    "[{'flag':true,'income':31000,'y':true},{'flag':false,'income':31000,'y':false}]",
    "flag,income,y\nTRUE,31000,True\nfalse,31000,FALSE\n",
    "flag,income,y\nYes,31000,y\nno,31000,0\n",
};

TEST_EACH(truths_are_read_as_digits, G_N_ELEMENTS(bodies))
{
    Daemon *daemon = trained("logistic_regression");
    api_put(daemon, "/v1/datasets/d", bodies[_i], 201);
    for (int stored = 0; stored < 2; stored++) {
        const char *query = stored ? "?dataset=d" : "", *body = stored ? NULL : bodies[_i];
        const cJSON *reply =
            api_post(daemon, test_format("/v1/models/m/predict%s", query), body, 200);
        ck_assert_str_eq(printed_at(reply, "predictions"), "[1,0]");
        reply = api_post(daemon, test_format("/v1/models/m/evaluate%s", query), body, 200);
        assert_near(number_at(reply, "metrics.accuracy"), 1, 0);
    }
}

TEST(a_regression_on_an_indicator_is_evaluated_against_truths)
{
    const cJSON *reply =
        api_post(trained("linear_regression"), "/v1/models/m/evaluate", bodies[0], 200);
    assert_near(number_at(reply, "metrics.r2"), 1, 1e-9);
}

TEST(a_tensor_of_strings_may_hold_truths)
{
    const cJSON *reply = api_post(trained("logistic_regression"), "/v2/models/m/infer",
                                  "{'inputs':[{'name':'rows','datatype':'BYTES','shape':[2,2],"
                                  "'data':['True','31000','False','31000']}]}",
                                  200);
    ck_assert_str_eq(printed_at(reply, "outputs.0.data"), "[1,0]");
}

TEST(an_amount_is_never_true)
{
    assert_error(api_post(trained("logistic_regression"), "/v1/models/m/predict",
                          "{'flag':1,'income':true}", 422),
                 "not a finite number");
}
