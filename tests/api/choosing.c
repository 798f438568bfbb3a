#include "support/daemon.h"
#include "support/samples.h"

static const cJSON *train(Daemon *daemon, const char *csv, const char *query)
{
    return api_post(daemon, test_format("/v1/models/m/train?wait=100&target=y&%s", query), csv,
                    201);
}

static void assert_decision(const cJSON *job, bool promoted, const char *reason)
{
    assert_contains(string_at(job, "promotion"), reason);
    ck_assert(cJSON_IsTrue(json_at(job, "promoted")) == promoted);
}

TEST(if_better_says_what_it_compared_and_why_it_decided)
{
    Daemon *daemon = daemon_start(NULL);
    const char *csv = generated_csv("a,b,y", 300, 1, circle_row);
    const char *stump = "promote=if_better&algorithm=decision_tree&max_depth=2",
               *svm = "promote=if_better&algorithm=svm";
    assert_decision(train(daemon, csv, stump), true, "no live version");

    double stump_score = number_at(api_get(daemon, "/v1/models/m@1", 200), "score.value");
    assert_decision(train(daemon, csv, svm), true, test_format("against %.3g", stump_score));
    assert_decision(train(daemon, csv, stump), false, "clearly lower than live's record");
    assert_decision(train(daemon, generated_csv("a,b,y", 300, 2, circle_row), svm), true,
                    "not clearly below");
    assert_decision(train(daemon, generated_csv("a,c,y", 300, 2, circle_row), svm), false, "\"b\"");
    assert_near(number_at(api_get(daemon, "/v1/models/m", 200), "version"), 4, 0);

    api_put(daemon, "/v1/models/m/aliases/live", "{'version':1}", 200);
    assert_decision(train(daemon, csv, svm), false, "set by hand");
}

static void constant_row(GString *csv, size_t row, Rng *rng G_GNUC_UNUSED)
{
    g_string_append_printf(csv, "0,0,%s", row % 2 ? "in" : "out");
}

TEST(if_better_keeps_live_when_the_new_data_says_nothing)
{
    Daemon *daemon = daemon_start(NULL);
    train(daemon, generated_csv("a,b,y", 300, 1, circle_row), "algorithm=naive_bayes");
    assert_decision(train(daemon, generated_csv("a,b,y", 300, 1, constant_row),
                          "algorithm=naive_bayes&promote=if_better"),
                    false, "baseline");
}

TEST(auto_serves_its_winner_with_probabilities)
{
    Daemon *daemon = daemon_start(NULL);
    const cJSON *job = train(daemon, generated_csv("a,b,y", 300, 1, circle_row), "algorithm=auto");
    ck_assert_double_gt(number_at(job, "model.metrics.validation.accuracy"), 0.93);
    daemon_restart(daemon);
    const cJSON *reply = api_post(daemon, "/v1/models/m/predict", "[[0,0],[2,0]]", 200);
    ck_assert_str_eq(printed_at(reply, "predictions"), "['in','out']");
    ck_assert_double_gt(number_at(reply, "probabilities.0.0"), 0.9);
}

TEST(a_search_shows_progress_and_can_be_cancelled)
{
    Daemon *daemon = daemon_start(NULL);
    api_post(daemon,
             "/v1/models/m/"
             "train?algorithm=random_forest&target=y&validation={\"folds\":1000}&search={\"max_"
             "depth\":[4,5,6]}",
             generated_csv("a,b,y", 3000, 1, circle_row), 202);
    const cJSON *job;
    do
        job = api_get(daemon, "/v1/jobs/1?wait=0.02", 200);
    while (number_at(job, "progress") == 0);
    assert_contains(string_at(job, "stage"), "searching: random_forest (");
    ck_assert_str_eq(string_at(api_post(daemon, "/v1/jobs/1/cancel", "", 200), "state"),
                     "cancelled");
    api_get(daemon, "/v1/models/m", 404);
}
