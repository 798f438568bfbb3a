#include "support/daemon.h"

static Daemon *trained(const char *options, const char *csv)
{
    Daemon *daemon = daemon_start(NULL);
    const char *path =
        test_format("/v1/models/m/train?target=y&validation=none&wait=120&algorithm=%s", options);
    api_post(daemon, path, csv, 201);
    return daemon;
}

static const cJSON *explain(Daemon *daemon, const char *query, const char *rows, int status)
{
    return api_post(daemon, test_format("/v1/models/m/explain%s", query), rows, status);
}

static const cJSON *first_of(const cJSON *reply)
{
    return json_at(reply, "explanations.0");
}

static const char visits[] = "age,port,y\n20,Cork,no\n25,Cork,no\n31,Oslo,no\n44,Cork,no\n"
                             "35,Oslo,yes\n48,Oslo,yes\n52,Cork,yes\n60,Oslo,yes\n28,Bonn,no\n"
                             "57,Bonn,yes\n";
static const char visitor[] = "age,port\n41,Oslo\n";

/* y = 2 (x - 1e12) + 10 in Oslo */
TEST(a_linear_contribution_is_measured_from_the_mean_whatever_the_offset)
{
    Daemon *daemon = trained("linear_regression&task=regression&types=x:number",
                             "x,port,y\n1000000000000,Cork,0\n1000000000001,Cork,2\n"
                             "1000000000002,Oslo,14\n1000000000005,Cork,10\n");
    const cJSON *reply =
        explain(daemon, "?keep=id", "id,x,port\na,1000000000006,Oslo\nb,,Cork\n", 200);
    ck_assert_str_eq(string_at(reply, "model"), "m");
    assert_near(number_at(reply, "version"), 1, 0);
    ck_assert_str_eq(string_at(reply, "explains"), "target");
    assert_contains(printed_at(reply, "kept"), "'b'");
    assert_near(number_at(first_of(reply), "base"), 6.5, 1e-12);
    assert_near(number_at(first_of(reply), "contributions.x"), 8, 1e-12);
    assert_near(number_at(first_of(reply), "contributions.port"), 7.5, 1e-12);
    assert_near(number_at(first_of(reply), "output"), 22, 1e-12);
    assert_near(number_at(reply, "explanations.1.contributions.x"), 0, 0);
    ck_assert_ptr_null(json_find(first_of(reply), "class"));
    assert_error(explain(daemon, "?class=a", "x,port\n1,Oslo\n", 422), "only to a classifier");
}

static const char *const binary_models[][2] = {
    {"logistic_regression", "log_odds"},
    {"naive_bayes", "log_odds"},
    {"naive_bayes&distribution=bernoulli&binarize=40", "log_odds"},
    {"svm&kernel=linear", "score"},
    {"svm&kernel=linear&probability=true", "log_odds"},
    {"random_forest", "probability"},
};

TEST_EACH(of_two_classes_the_second_is_explained_unless_asked, G_N_ELEMENTS(binary_models))
{
    Daemon *daemon = trained(binary_models[_i][0], visits);
    const char *quantity = binary_models[_i][1];
    const cJSON *predicted = api_post(daemon, "/v1/models/m/predict", visitor, 200);
    const cJSON *reply = explain(daemon, "", visitor, 200), *yes = first_of(reply);
    const cJSON *no = first_of(explain(daemon, "?class=no", visitor, 200));
    ck_assert_str_eq(string_at(reply, "explains"), quantity);
    ck_assert_str_eq(string_at(yes, "class"), "yes");
    ck_assert_str_eq(string_at(no, "class"), "no");

    double sum = number_at(yes, "base") + number_at(yes, "contributions.age") +
                 number_at(yes, "contributions.port");
    assert_near(number_at(yes, "output"), sum, 1e-12);
    assert_near(
        g_str_equal(quantity, "log_odds") ? 1 / (1 + exp(-sum)) : sum,
        number_at(predicted, g_str_equal(quantity, "score") ? "scores.0" : "probabilities.0.1"),
        1e-12);
    assert_near(number_at(no, "output") + sum, g_str_equal(quantity, "probability"), 1e-12);
    assert_near(number_at(no, "contributions.age"), -number_at(yes, "contributions.age"), 1e-12);
    assert_error(explain(daemon, "?class=maybe", visitor, 422), "choose among no, yes");
}

TEST(naive_bayes_weighs_evidence_even_where_a_likelihood_is_zero)
{
    Daemon *daemon = trained("naive_bayes&alpha=0", "sky,wind,y\nsun,calm,1\nsun,gale,1\n"
                                                    "sun,calm,1\nrain,gale,0\nsun,gale,0\n");
    const cJSON *reply =
        explain(daemon, "?class=1.0", "sky,wind\nsun,gale\nrain,calm\nfog,calm\n", 200);
    assert_near(number_at(first_of(reply), "class"), 1, 0);
    assert_near(number_at(first_of(reply), "base"), log(3.0 / 2), 1e-14);
    assert_near(number_at(first_of(reply), "contributions.sky"), log(2), 1e-14);
    assert_near(number_at(first_of(reply), "contributions.wind"), log(1.0 / 3), 1e-14);
    ck_assert_double_lt(number_at(reply, "explanations.1.contributions.sky"), -1000);
    ck_assert_double_gt(number_at(reply, "explanations.1.contributions.wind"), 1000);
    assert_near(number_at(reply, "explanations.1.output"), log(4.0 / 3), 1e-11);
    assert_near(number_at(reply, "explanations.2.contributions.sky"), 0, 0);
}

TEST_EACH(a_text_shows_its_most_telling_words, 2)
{
    static const char filler[] = "one two three four five six seven eight nine ten eleven twelve";
    g_autoptr(GString) csv = g_string_new("note,y\n");
    for (int row = 0; row < 20; row++)
        g_string_append_printf(csv, "%s %s,%s\n", filler, row % 2 ? "prize" : "lunch",
                               row % 2 ? "spam" : "ham");
    Daemon *daemon = trained(
        test_format("%s&types=note:text", _i ? "naive_bayes" : "logistic_regression"), csv->str);
    const cJSON *reply = explain(daemon, "", test_format("note\n%s prize\nunheard\n", filler), 200);
    const cJSON *words = json_at(first_of(reply), "words.note");
    ck_assert_uint_eq(length_at(words, ""), 10);
    ck_assert_str_eq(words->child->string, "prize");
    ck_assert_double_gt(number_at(words, "prize"), 0.1);
    ck_assert_str_eq(printed_at(reply, "explanations.1.words"), "{}");
}

TEST(a_stored_data_set_can_be_explained)
{
    Daemon *daemon = trained("decision_tree", visits);
    api_put(daemon, "/v1/datasets/d", visits, 201);
    ck_assert_str_eq(printed_at(explain(daemon, "?dataset=d", "", 200), "explanations"),
                     printed_at(explain(daemon, "", visits, 200), "explanations"));
}

TEST(models_without_exact_contributions_say_so)
{
    Daemon *daemon = trained("svm", visits);
    const cJSON *reply = explain(daemon, "", visitor, 200);
    double score = number_at(api_post(daemon, "/v1/models/m/predict", visitor, 200), "scores.0");
    ck_assert(cJSON_IsTrue(json_at(reply, "estimated")));
    assert_near(number_at(reply, "explanations.0.base") +
                    number_at(reply, "explanations.0.contributions.age") +
                    number_at(reply, "explanations.0.contributions.port"),
                score, 1e-12);
    api_post(daemon, "/v1/models/k/train?algorithm=kmeans&n_clusters=2&wait=60", "x\n1\n2\n8\n9\n",
             201);
    assert_error(api_post(daemon, "/v1/models/k/explain", "x\n1\n", 422), "kmeans has no /explain");
}

TEST(an_overflow_is_refused_and_not_shown_as_null)
{
    Daemon *daemon = trained("linear_regression&task=regression", "x,y\n1,100\n2,200\n4,400\n");
    assert_error(explain(daemon, "", "x\n1\n1e308\n", 422), "row 2");
}

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
enum { DEEP_ROWS = 4000 };
#else
enum { DEEP_ROWS = 20000 };
#endif

TEST(a_very_deep_tree_is_explained_but_not_for_too_many_rows)
{
    g_autoptr(GString) csv = g_string_new("x,y\n");
    for (int x = 0; x < DEEP_ROWS; x++)
        g_string_append_printf(csv, "%d,%d\n", x, x % 2);
    Daemon *daemon = trained("decision_tree", csv->str);
    const cJSON *reply =
        explain(daemon, "", test_format("x\n0\n1\n%d\n%d\n", DEEP_ROWS - 2, DEEP_ROWS - 1), 200);
    for (int row = 0; row < 4; row++)
        assert_near(number_at(reply, test_format("explanations.%d.contributions.x", row)),
                    row % 2 - 0.5, 1e-11);
}
