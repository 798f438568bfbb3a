#include "support/daemon.h"

#define ROWS "[{'size':5,'kind':'a'},{'size':900,'kind':'a'}]"

static Daemon *daemon_with_model(void)
{
    Daemon *daemon = daemon_start(NULL);
    const char *csv = "size,kind\n";
    for (int row = 0; row < 100; row++)
        csv = test_format("%s%d,%c\n", csv, row % 5 + row % 7, "ab"[row % 2]);
    const cJSON *job =
        api_post(daemon, "/v1/models/m/train?algorithm=isolation_forest&contamination=0.1&wait=30",
                 csv, 201);
    ck_assert_str_eq(string_at(job, "model.task"), "anomaly_detection");
    ck_assert_str_eq(printed_at(job, "model.calls"), "['predict','explain','tree']");
    return daemon;
}

TEST(flags_and_scores_are_the_same_in_json_csv_and_tensors)
{
    Daemon *daemon = daemon_with_model();
    const cJSON *reply = api_post(daemon, "/v1/models/m/predict", ROWS, 200);
    ck_assert_str_eq(printed_at(reply, "predictions"), "[false,true]");
    ck_assert(number_at(reply, "scores.0") < 0.5 && number_at(reply, "scores.1") > 0.85);

    const Reply *csv = api_send(daemon, "POST", "/v1/models/m/predict",
                                .body = "size,kind\n5,a\n900,a\n", .headers = {"Accept: text/csv"});
    ck_assert_str_eq(csv->text,
                     test_format("prediction,score\nfalse,%s\ntrue,%s\n",
                                 printed_at(reply, "scores.0"), printed_at(reply, "scores.1")));

    const cJSON *tensors =
        api_post(daemon, "/v2/models/m/infer",
                 "{'inputs':[{'name':'size','datatype':'FP64','shape':[2],'data':[5,900]},"
                 "{'name':'kind','datatype':'BYTES','shape':[2],'data':['a','a']}]}",
                 200);
    ck_assert_str_eq(printed_at(tensors, "outputs.0"),
                     "{'name':'predict','datatype':'BOOL','shape':[2,1],'data':[false,true]}");
    ck_assert_str_eq(string_at(tensors, "outputs.1.name"), "scores");
    ck_assert_str_eq(printed_at(tensors, "outputs.1.data"), printed_at(reply, "scores"));
    ck_assert_str_eq(string_at(api_get(daemon, "/v2/models/m", 200), "outputs.1.datatype"), "FP64");
}

TEST(an_explanation_names_the_strange_column)
{
    Daemon *daemon = daemon_with_model();
    const cJSON *reply = api_post(daemon, "/v1/models/m/explain", ROWS, 200);
    ck_assert_str_eq(string_at(reply, "explains"), "score");
    assert_near(number_at(reply, "explanations.1.output"),
                number_at(api_post(daemon, "/v1/models/m/predict", ROWS, 200), "scores.1"), 0);
    ck_assert_double_gt(number_at(reply, "explanations.1.contributions.size"), 0.3);
    assert_near(number_at(reply, "explanations.1.contributions.kind"), 0, 0.03);
}

TEST(what_needs_a_target_is_refused)
{
    Daemon *daemon = daemon_with_model();
    assert_error(api_post(daemon, "/v1/models/m/evaluate", ROWS, 422), "no target");
    assert_error(api_post(daemon, "/v1/models/m/transform", ROWS, 422), "no /transform");
    assert_error(api_post(daemon, "/v1/models/m/predict?threshold=0.6", ROWS, 422), "threshold");
    assert_error(api_post(daemon, "/v1/models/m/predict?coverage=0.9", ROWS, 422), "coverage");
    assert_error(api_post(daemon, "/v1/models/w/train?algorithm=isolation_forest&weight=w",
                          "x,w\n1,1\n2,2\n3,1\n", 422),
                 "weight");
}
