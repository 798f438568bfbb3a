/* The expected metrics are scikit-learn's, for the same models and rows. */
#include "support/daemon.h"

#include "fitd/base/params.h"

#define ANIMALS "x,y\n1,ant\n2,ant\n4,ant\n3,bee\n5,bee\n6,bee\n7,bee\n6,cat\n8,cat\n9,cat"
#define LABELLED "1,ant\n3,Ant\n5,ANT\n4,bee\n6,bee\n8,bee\n7.5,cat\n2,cat\n"

static Daemon *start_with(const char *csv, const char *query)
{
    Daemon *daemon = daemon_start(NULL);
    api_post(daemon, test_format("/v1/models/m/train?wait=100&%s", query), csv, 201);
    return daemon;
}

static const cJSON *evaluate(Daemon *daemon, const char *query, const char *body, int status)
{
    return api_post(daemon, test_format("/v1/models/m/evaluate%s", query), body, status);
}

TEST(a_classifier_is_scored_as_scikit_learn_scores_it)
{
    Daemon *daemon = start_with(ANIMALS, "algorithm=naive_bayes&target=y");
    daemon_restart(daemon);
    const cJSON *reply = evaluate(daemon, "", "X, Y\n" LABELLED "3,\n", 200);
    assert_near(number_at(reply, "rows"), 8, 0);
    assert_contains(warning_in(reply, "missing_target"), "1 of 9");
    assert_near(number_at(reply, "metrics.accuracy"), 0.625, 0);
    assert_near(number_at(reply, "metrics.balanced_accuracy"), 0.611111111111111, 1e-12);
    assert_near(number_at(reply, "metrics.f1_macro"), 0.611111111111111, 1e-12);
    assert_near(number_at(reply, "metrics.log_loss"), 2.021407562293743, 1e-9);
    assert_near(number_at(reply, "metrics.auc"), 0.6555555555555556, 1e-12);
    assert_near(number_at(reply, "metrics.per_class.cat.precision"), 0.5, 0);
    ck_assert_str_eq(printed_at(reply, "metrics.confusion"), "[[2,1,0],[0,2,1],[1,0,1]]");
    assert_near(number_at(reply, "baseline.accuracy"), 0.375, 0);
    assert_near(number_at(reply, "baseline.log_loss"), 1.0960920271565182, 1e-12);
}

TEST(a_label_that_training_never_saw_is_a_miss)
{
    Daemon *daemon = start_with(ANIMALS, "algorithm=naive_bayes&target=y");
    const cJSON *reply = evaluate(daemon, "", "x,y\n" LABELLED "1,dog\n", 200);
    assert_contains(warning_in(reply, "unseen_label"), "\"dog\"");
    ck_assert_str_eq(printed_at(reply, "classes"), "['ant','bee','cat','dog']");
    assert_near(number_at(reply, "metrics.accuracy"), 5.0 / 9, 1e-12);
    assert_near(number_at(reply, "metrics.balanced_accuracy"), 0.4583333333333333, 1e-12);
    assert_near(number_at(reply, "metrics.f1_macro"), 0.43452380952380953, 1e-12);
    assert_near(number_at(reply, "metrics.log_loss"), 2.021407562293743, 1e-9);

    const cJSON *none_known = evaluate(daemon, "", "x,y\n1,dog\n", 200);
    assert_near(number_at(none_known, "metrics.accuracy"), 0, 0);
    ck_assert(cJSON_IsNull(json_at(none_known, "metrics.auc")));

    g_autoptr(GString) many = g_string_new("x,y");
    for (int row = 0; row < 1000; row++)
        g_string_append_printf(many, "\n1,id%d", row);
    assert_error(evaluate(daemon, "", many->str, 422), "over 1000 classes");
}

TEST(regression_is_scored_on_a_body_or_a_data_set)
{
    Daemon *daemon = start_with("x,y\n1,2\n2,4\n3,6", "algorithm=linear_regression&target=y");
    api_put(daemon, "/v1/datasets/d", "y,id,x\n3,a,1\n3.5,b,2\n9,c,4", 201);
    const cJSON *replies[] = {evaluate(daemon, "?dataset=d", NULL, 200),
                              evaluate(daemon, "", "[[1,3],[2,'3.5'],[4,9]]", 200)};
    for (size_t i = 0; i < G_N_ELEMENTS(replies); i++) {
        assert_near(number_at(replies[i], "metrics.r2"), 0.8984962406015038, 1e-12);
        assert_near(number_at(replies[i], "metrics.rmse"), 0.8660254037844386, 1e-12);
        assert_near(number_at(replies[i], "metrics.mae"), 0.8333333333333334, 1e-12);
        assert_near(number_at(replies[i], "baseline.r2"), -0.18421052631578938, 1e-12);
    }
    ck_assert(cJSON_IsNull(json_at(evaluate(daemon, "", "{'x':1,'y':3}", 200), "metrics.r2")));
}

TEST(numbered_labels_match_as_numbers_and_a_threshold_applies)
{
    Daemon *daemon =
        start_with("x,y\n1,0\n2,0\n3,1\n4,0\n5,1\n6,1", "algorithm=logistic_regression&target=y");
    const char *rows = "x,y\n1,0.0\n5,1.0\n6,1\n7,1e0";
    assert_near(number_at(evaluate(daemon, "", rows, 200), "metrics.accuracy"), 1, 0);
    assert_near(number_at(evaluate(daemon, "?threshold=1", rows, 200), "metrics.accuracy"), 0.25,
                0);
}

TEST(what_cannot_be_evaluated_says_why)
{
    Daemon *daemon = start_with(ANIMALS, "algorithm=naive_bayes&target=y");
    assert_error(evaluate(daemon, "", "{'x':1}", 422), "\"y\"");
    assert_error(evaluate(daemon, "", "{'x':1,'y':null}", 422), "no row has a value");
    assert_error(evaluate(daemon, "", "x,y\n", 422), "no row has a value");
    api_post(daemon, "/v1/models/k/train?wait=100&algorithm=kmeans&n_clusters=2", ANIMALS, 201);
    assert_error(api_post(daemon, "/v1/models/k/evaluate", ANIMALS, 422), "no target");
}

#define WEIGHTED "x,y,w\n1,ant,2\n5,ant,1\n4,bee,3\n8,bee,1\n7.5,cat,2\n2,cat,1\n3,dog,0\n"
#define ONCE_EACH "x,y\n1,ant\n5,ant\n4,bee\n8,bee\n7.5,cat\n2,cat\n"
#define COPIES ONCE_EACH "1,ant\n4,bee\n4,bee\n7.5,cat\n"

static void assert_scores_as_copies(Daemon *daemon, const char *query, const char *body)
{
    const cJSON *copies = evaluate(daemon, "", COPIES, 200),
                *reply = evaluate(daemon, query, body, 200);
    ck_assert(cJSON_IsNull(json_at(copies, "weight")));
    ck_assert_str_eq(string_at(reply, "weight"), "w");
    assert_near(number_at(reply, "rows"), 6, 0);
    for (const char *const *path =
             PARAM_WORDS("metrics.accuracy", "metrics.f1_macro", "metrics.log_loss", "metrics.auc",
                         "baseline.log_loss");
         *path; path++)
        assert_near(number_at(reply, *path), number_at(copies, *path), 1e-12);
    ck_assert_str_eq(printed_at(reply, "metrics.confusion"),
                     printed_at(copies, "metrics.confusion"));
}

TEST(rows_are_weighted_by_a_named_column)
{
    Daemon *daemon = start_with(ANIMALS, "algorithm=naive_bayes&target=y");
    assert_scores_as_copies(daemon, "?weight=w", WEIGHTED);
    assert_error(evaluate(daemon, "?weight=w", COPIES, 422), "\"w\" is absent");
    assert_error(evaluate(daemon, "?weight=w", "x,y,w\n1,ant,1\n2,ant,-1\n", 422),
                 "negative in row 2");
    assert_near(
        number_at(evaluate(daemon, "?weight=x", COPIES, 200), "metrics.per_class.ant.support"), 7,
        0);
}

TEST(the_models_own_weight_is_used_where_the_rows_have_it)
{
    Daemon *daemon = start_with(WEIGHTED, "algorithm=naive_bayes&target=y&weight=w");
    daemon_restart(daemon);
    ck_assert_str_eq(string_at(api_get(daemon, "/v1/models/m", 200), "weight"), "w");
    api_post(daemon, "/v1/models/m/predict", "{'x':1}", 200);
    assert_scores_as_copies(daemon, "", WEIGHTED);
    api_put(daemon, "/v1/datasets/rows", WEIGHTED, 201);
    assert_scores_as_copies(daemon, "?dataset=rows", "");
    assert_near(number_at(evaluate(daemon, "?weight=", WEIGHTED, 200), "rows"), 7, 0);
    assert_error(evaluate(daemon, "", "[{'x':1,'y':'ant'},{'x':1,'y':'ant','w':2}]", 422), "\"w\"");
}
