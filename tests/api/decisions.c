/* A threshold or costs that are stored with a model, and the calls that say what drives it. */
#include "support/daemon.h"
#include "support/samples.h"

enum { ROWS = 600 };

static void rare_leaver(GString *csv, size_t row, Rng *rng)
{
    static const char *const regions[] = {"north", "South", "south", ""};
    bool leaves = rng_uniform(rng) < 0.1;
    g_string_append_printf(csv, "%.3f,%s,%s,%s", leaves + rng_normal(rng), row % 3 ? "a" : "b",
                           regions[row % 4], leaves ? "yes" : "no");
}

static Daemon *daemon_with_data(void)
{
    Daemon *daemon = daemon_start(NULL);
    api_put(daemon, "/v1/datasets/d", generated_csv("x,plan,region,y", ROWS, 1, rare_leaver), 201);
    return daemon;
}

static const cJSON *train(Daemon *daemon, const char *keys, int status)
{
    return api_post(
        daemon, "/v1/models/m/train?wait=60",
        test_format("{'dataset':'d','target':'y','features':['x','plan'],'promote':true,%s}", keys),
        status);
}

#define LOGISTIC "'algorithm':'logistic_regression'"

static void assert_flags_from(const cJSON *reply, double threshold)
{
    for (size_t row = 0; row < ROWS; row++)
        ck_assert_int_eq(*string_at(reply, test_format("predictions.%zu", row)) == 'y',
                         number_at(reply, test_format("probabilities.%zu.1", row)) >= threshold);
}

TEST(a_stored_threshold_serves_every_caller)
{
    Daemon *daemon = daemon_with_data();
    const cJSON *plain = train(daemon, LOGISTIC, 201),
                *job = train(daemon, LOGISTIC ",'threshold':0.1", 201);
    ck_assert(cJSON_IsNull(json_at(plain, "model.threshold")));
    ck_assert(number_at(plain, "model.metrics.validation.per_class.yes.recall") < 0.2);
    ck_assert(number_at(job, "model.metrics.validation.per_class.yes.recall") > 0.6);
    daemon_restart(daemon);
    assert_near(number_at(api_get(daemon, "/v1/models/m", 200), "threshold"), 0.1, 0);
    assert_flags_from(api_post(daemon, "/v1/models/m/predict?dataset=d", NULL, 200), 0.1);
    assert_flags_from(api_post(daemon, "/v1/models/m/predict?dataset=d&threshold=0.3", NULL, 200),
                      0.3);
    ck_assert_str_eq(printed_at(api_post(daemon, "/v1/models/m/evaluate?dataset=d", NULL, 200),
                                "metrics.confusion"),
                     printed_at(job, "model.metrics.training.confusion"));

    const char *tensors = "{'inputs':[{'name':'x','datatype':'FP64','shape':[1],'data':[1.2]},"
                          "{'name':'plan','datatype':'BYTES','shape':[1],'data':['a']}]}";
    ck_assert_str_eq(
        string_at(api_post(daemon, "/v2/models/m/infer", tensors, 200), "outputs.0.data.0"), "yes");
    ck_assert_str_eq(string_at(api_post(daemon, "/v2/models/m/versions/1/infer", tensors, 200),
                               "outputs.0.data.0"),
                     "no");

    const cJSON *forgetful = json_at(train(daemon, LOGISTIC, 201), "model");
    assert_contains(warning_in(forgetful, "threshold_dropped"), "0.1");
}

TEST_EACH(costs_set_the_threshold, 3)
{
    static const char *const algorithms[] = {LOGISTIC, "'algorithm':'svm'",
                                             "'algorithm':'auto','effort':'quick'"};
    Daemon *daemon = daemon_with_data();
    const cJSON *model = json_at(
        train(daemon,
              test_format("%s,'costs':{'false_positive':10,'false_negative':90}", algorithms[_i]),
              201),
        "model");
    assert_near(number_at(model, "threshold"), 0.1, 1e-15);
    assert_near(number_at(model, "metrics.validation.cost"),
                (10 * number_at(model, "metrics.validation.confusion.0.1") +
                 90 * number_at(model, "metrics.validation.confusion.1.0")) /
                    ROWS,
                1e-12);
    assert_flags_from(api_post(daemon, "/v1/models/m/predict?dataset=d", NULL, 200), 0.1);
    api_post(daemon, "/v1/models/again/train?wait=60", printed_at(model, "request"), 201);
}

TEST(a_missed_rare_class_offers_a_threshold_that_finds_it)
{
    Daemon *daemon = daemon_with_data();
    const cJSON *model = json_at(train(daemon, LOGISTIC, 201), "model");
    ck_assert_str_eq(string_at(model, "warnings.1.code"), "rare_class_missed");
    double threshold = number_at(model, "warnings.1.remedies.1.options.threshold");
    model =
        json_at(train(daemon, test_format(LOGISTIC ",'threshold':%g", threshold), 201), "model");
    ck_assert_ptr_null(warning_in(model, "rare_class_missed"));
    ck_assert(number_at(model, "metrics.validation.balanced_accuracy") > 0.65);
}

TEST(a_decision_that_cannot_apply_is_refused)
{
    static const char *const refusals[][2] = {
        {LOGISTIC ",'threshold':1.5", "from 0 to 1"},
        {LOGISTIC ",'costs':{'false_positive':1}", "both costs"},
        {LOGISTIC ",'costs':[1,2]", "both costs"},
        {LOGISTIC ",'costs':{'false_positive':0,'false_negative':1}", "false_positive"},
        {LOGISTIC ",'threshold':0.2,'costs':{'false_positive':1,'false_negative':1}",
         "one or the other"},
        {LOGISTIC ",'calibrate':true,'validation':'none'", "validation=none"},
        {"'algorithm':'svm','scoring':'brier','search':{'C':[1,2]}", "brier needs probabilities"},
    };
    Daemon *daemon = daemon_with_data();
    for (size_t i = 0; i < G_N_ELEMENTS(refusals); i++)
        assert_error(train(daemon, refusals[i][0], 422), refusals[i][1]);
    const char *regression = "/v1/models/m/train?dataset=d&algorithm=linear_regression&target=x";
    assert_error(api_post(daemon, test_format("%s&threshold=0.5", regression), NULL, 422),
                 "two classes");
    assert_error(api_post(daemon, test_format("%s&calibrate=true", regression), NULL, 422),
                 "only to a classifier");
}

TEST_EACH(a_segment_scores_as_its_rows_do_alone, 2)
{
    Daemon *daemon = daemon_with_data();
    const char *csv = generated_csv("x,plan,region,y", ROWS, 1, rare_leaver);
    train(daemon, LOGISTIC ",'threshold':0.1", 201);
    const cJSON *reply = api_post(daemon,
                                  _i ? "/v1/models/m/evaluate?by=Region&dataset=d"
                                     : "/v1/models/m/evaluate?by=Region",
                                  _i ? NULL : csv, 200);
    ck_assert_uint_eq(length_at(reply, "groups"), 3);
    ck_assert_str_eq(string_at(reply, "groups.0.value"), "north");
    assert_near(number_at(reply, "groups.1.rows"), 300, 0);
    ck_assert(cJSON_IsNull(json_at(reply, "groups.2.value")));

    g_auto(GStrv) lines = g_strsplit(csv, "\n", -1);
    g_autoptr(GString) north = g_string_new(lines[0]);
    for (char **line = lines; *line; line++)
        if (strstr(*line, "north"))
            g_string_append_printf(north, "\n%s", *line);
    const cJSON *alone =
        json_at(api_post(daemon, "/v1/models/m/evaluate", north->str, 200), "metrics");
    ck_assert(cJSON_Compare(json_at(reply, "groups.0.metrics"), alone, true));
    double negatives = number_at(alone, "per_class.no.support"),
           wrongly_flagged = number_at(alone, "confusion.0.1");
    assert_near(number_at(alone, "selection_rate"),
                (wrongly_flagged + number_at(alone, "confusion.1.1")) / 150, 1e-15);
    assert_near(number_at(alone, "false_positive_rate"), wrongly_flagged / negatives, 1e-15);
    assert_near(number_at(alone, "false_negative_rate"),
                1 - number_at(alone, "per_class.yes.recall"), 1e-15);
    assert_near(number_at(alone, "error_rate"), 1 - number_at(alone, "accuracy"), 1e-15);

    ck_assert_str_eq(
        string_at(api_post(daemon, "/v1/models/m/evaluate?by=plan", csv, 200), "groups.1.value"),
        "b");
    assert_error(api_post(daemon, "/v1/models/m/evaluate?by=regoin", csv, 422), "regoin");
    assert_error(api_post(daemon, "/v1/models/m/evaluate?by=x",
                          generated_csv("x,plan,region,y", 2000, 1, rare_leaver), 422),
                 "over 1000 values");
}

TEST(importance_and_dependence_say_why_they_cannot_answer)
{
    Daemon *daemon = daemon_with_data();
    train(daemon, LOGISTIC, 201);
    const cJSON *page = api_get(daemon, "/v1/models/m/importance?limit=1&class=no", 200);
    ck_assert_uint_eq(length_at(page, "features"), 1);
    ck_assert_str_eq(string_at(page, "features.0.direction"), "down");
    ck_assert_str_eq(
        string_at(api_get(daemon, "/v1/models/m/dependence?feature=PLAN", 200), "points.0.value"),
        "a");
    assert_error(api_get(daemon, "/v1/models/m/dependence", 422), "?feature=x");
    assert_error(api_get(daemon, "/v1/models/m/dependence?feature=plam", 422), "\"plan\"");
    assert_error(api_get(daemon, "/v1/models/m/dependence?feature=x&class=maybe", 422), "no class");

    train(daemon, LOGISTIC ",'validation':'none'", 201);
    assert_error(api_get(daemon, "/v1/models/m/importance", 422), "held-out rows");
    api_get(daemon, "/v1/models/m/dependence?feature=x", 200);
    api_post(daemon, "/v1/models/p/train?dataset=d&algorithm=pca&wait=60", NULL, 201);
    assert_error(api_get(daemon, "/v1/models/p/importance", 422), "no target");
}

static void three_of_a_kind(GString *csv, size_t row G_GNUC_UNUSED, Rng *rng)
{
    bool leaves = rng_uniform(rng) < 0.1;
    double x = leaves + rng_normal(rng);
    g_string_append_printf(csv, "%.3f,%.3f,%.3f,%s", x, x + 0.1 * rng_normal(rng),
                           x + 0.1 * rng_normal(rng), leaves ? "yes" : "no");
}

/* Naive Bayes counts the one column three times. That flags more rows, and so wins the search. */
TEST(auto_does_not_calibrate_away_the_scoring)
{
    Daemon *daemon = daemon_start(NULL);
    const char *csv = generated_csv("a,b,c,y", 1000, 1, three_of_a_kind);
    const char *path =
        "/v1/models/m/train?wait=60&target=y&algorithm=auto&effort=quick&scoring=balanced_accuracy";
    const cJSON *model = json_at(api_post(daemon, path, csv, 201), "model");
    const cJSON *forced = api_post(daemon, test_format("%s&calibrate=true", path), csv, 201);
    ck_assert_str_eq(string_at(model, "algorithm"), "naive_bayes");
    ck_assert(cJSON_IsFalse(json_at(model, "calibrated")));
    ck_assert(number_at(model, "score.value") > number_at(forced, "model.score.value") + 0.05);
}

#define TREE "'algorithm':'decision_tree'"

TEST_EACH(calibration_keeps_the_ranking_and_the_sets, 2)
{
    Daemon *daemon = daemon_with_data();
    const char *keys =
        _i ? TREE ",'params':{'max_depth':3}" : LOGISTIC ",'validation':{'holdout':0.5}";
    const cJSON *jobs[2], *replies[2];
    for (int calibrates = 0; calibrates < 2; calibrates++) {
        jobs[calibrates] = train(
            daemon, test_format("%s,'calibrate':%s", keys, calibrates ? "true" : "false"), 201);
        replies[calibrates] =
            api_post(daemon, "/v1/models/m/predict?dataset=d&coverage=0.8", NULL, 200);
    }
    for (const char *const *metric = (const char *[]){"auc", "average_precision", NULL}; *metric;
         metric++) {
        const char *path = test_format("model.metrics.validation.%s", *metric);
        assert_near(number_at(jobs[1], path), number_at(jobs[0], path), 1e-12);
    }
    ck_assert(cJSON_Compare(json_at(replies[0], "sets"), json_at(replies[1], "sets"), true));
}

TEST(a_calibrated_search_reports_the_log_loss_of_fresh_rows)
{
    Daemon *daemon = daemon_with_data();
    const cJSON *job = train(
        daemon, TREE ",'calibrate':true,'scoring':'auc','search':{'max_depth':[2,3,4,6,9]}", 201);
    const cJSON *fresh = api_post(daemon, "/v1/models/m/evaluate",
                                  generated_csv("x,plan,region,y", 3000, 2, rare_leaver), 200);
    assert_near(number_at(job, "model.metrics.validation.log_loss"),
                number_at(fresh, "metrics.log_loss"), 0.06);
}

#define COPY "/v1/models/m@1/copy?threshold="

/* Training with the threshold gives the same fit, and counts the same held-out rows afresh. */
TEST_EACH(a_copy_is_the_model_that_its_threshold_would_have_trained, 4)
{
    static const char *const requests[] = {
        "algorithm=logistic_regression&scoring=f1_macro", "algorithm=svm&positive=no",
        "algorithm=naive_bayes&validation=none", "algorithm=naive_bayes&calibrate=true"};
    Daemon *daemon = daemon_start(NULL);
    const char *csv = generated_csv("x,plan,region,y", ROWS, 1, rare_leaver);
    const char *path = test_format("/v1/models/m/train?wait=60&target=y&%s", requests[_i]);
    api_post(daemon, path, csv, 201);
    const cJSON *plots = api_get(daemon, "/v1/models/m/plots", 200);
    const char *threshold = test_format(
        "%.17g", number_at(plots, _i == 1 ? "thresholds.50.threshold" : "thresholds.88.threshold"));
    const cJSON *copy = api_post(daemon, test_format(COPY "%s", threshold), NULL, 201);
    ck_assert(cJSON_IsTrue(json_at(copy, "promoted")));
    const cJSON *trained = json_at(
        api_post(daemon, test_format("%s&threshold=%s&promote=false", path, threshold), csv, 201),
        "model");

    const char *same[] = {_i == 2 ? "metrics.training" : "metrics.validation", "metrics.baseline",
                          "threshold", "request.threshold", "details"};
    for (size_t i = 0; i < G_N_ELEMENTS(same); i++)
        ck_assert_str_eq(printed_at(copy, same[i]), printed_at(trained, same[i]));
    if (_i != 2) {
        ck_assert_str_eq(printed_at(copy, "score"), printed_at(trained, "score"));
        ck_assert_ptr_null(cJSON_GetObjectItem(json_at(copy, "metrics.training"), "accuracy"));
    }
    daemon_restart(daemon);
    const char *predicted[3];
    for (int version = 0; version < 3; version++)
        predicted[version] = printed_at(
            api_post(daemon, test_format("/v1/models/m@%d/predict", version + 1), csv, 200),
            "predictions");
    ck_assert(!g_str_equal(predicted[1], predicted[0]));
    ck_assert(g_str_equal(predicted[1], predicted[2]));

    /* The copy's record does not hold back the next training with its threshold. */
    const cJSON *next = api_post(daemon, test_format("%s&threshold=%s", path, threshold), csv, 201);
    ck_assert_msg(cJSON_IsTrue(json_at(next, "promoted")), "%s", string_at(next, "promotion"));
}

TEST(a_copy_drops_the_costs_and_is_in_the_history)
{
    Daemon *daemon = daemon_with_data();
    train(daemon, LOGISTIC ",'search':{'C':[1,2]},'costs':{'false_positive':9,'false_negative':1}",
          201);
    warning_in(api_get(daemon, "/v1/models/m", 200), "rare_class_missed");
    const cJSON *copy = api_post(daemon, COPY "0.1&promote=false&tags=a:b", NULL, 201);
    ck_assert(cJSON_IsNull(json_at(copy, "request.costs")));
    assert_near(number_at(copy, "request.threshold"), 0.1, 0);
    ck_assert_str_eq(string_at(copy, "tags.a"), "b");
    ck_assert_ptr_null(strstr(printed_at(copy, "metrics"), "cost"));
    ck_assert_ptr_null(strstr(printed_at(copy, "warnings"), "rare_class_missed"));
    ck_assert_ptr_null(
        strstr(printed_at(api_get(daemon, "/v1/models/m@2/plots", 200), "thresholds"), "cost"));
    assert_near(number_at(api_get(daemon, "/v1/models/m", 200), "version"), 1, 0);
    const cJSON *history = api_get(daemon, "/v1/models/m/history", 200);
    ck_assert_str_eq(string_at(history, "events.0.event"), "copied");
    ck_assert_str_eq(string_at(history, "events.0.reason"), "version 1 with the threshold 0.1");
}

TEST(a_copy_needs_a_threshold_that_was_scored)
{
    Daemon *daemon = daemon_with_data();
    train(daemon, LOGISTIC, 201);
    assert_contains(string_at(api_post(daemon, COPY "0.208", NULL, 422), "error"), "is 0.21");
    assert_contains(string_at(api_post(daemon, "/v1/models/m/copy", NULL, 422), "error"), "give");
    api_post(daemon, "/v1/models/m@2/copy?threshold=0.2", NULL, 404);
    api_post(daemon, "/v1/models/r/train?wait=60&dataset=d&target=x&algorithm=linear_regression",
             NULL, 201);
    assert_contains(
        string_at(api_post(daemon, "/v1/models/r/copy?threshold=0.2", NULL, 422), "error"),
        "two classes");
}
