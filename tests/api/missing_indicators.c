/* Gaps that say something about the target get a feature of their own. */
#include "support/daemon.h"

static const char *finished(GString *csv)
{
    return test_keep(g_string_free(csv, FALSE), g_free);
}

static const cJSON *train(Daemon *daemon, const char *query, const char *rows)
{
    const char *path =
        test_format("/v1/models/m/train?wait=60&validation=none&algorithm=%s", query);
    return json_at(api_post(daemon, path, rows, 201), "model");
}

static const char *drawn_cell(const char *type, Rng *rng)
{
    if (g_str_equal(type, "number"))
        return test_format("%.0f", 50000 + 10000 * rng_normal(rng));
    if (g_str_equal(type, "date"))
        return test_format("2024-%02zu-%02zu", 1 + rng_below(rng, 3), 1 + rng_below(rng, 28));
    size_t word = rng_below(rng, 10);
    return test_format("w%zu%s", word, rng_below(rng, 2) ? " w0" : "");
}

/* A quarter of the rows lack `income`. Of those 80% are bad, and of the others 10%. */
static const char *loans(const char *type, size_t rows, uint64_t seed)
{
    Rng rng = rng_stream(seed, 0);
    GString *csv = g_string_new("income,age,bad\n");
    for (size_t row = 0; row < rows; row++) {
        bool gap = row % 4 == 0, bad = row / 4 % 10 < (gap ? 8 : 1);
        const char *income = gap ? "" : drawn_cell(type, &rng);
        g_string_append_printf(csv, "%s,%zu,%d\n", income, 20 + rng_below(&rng, 50), bad);
    }
    return finished(csv);
}

static const char *const types[] = {"number", "date", "text"};
static const char *const learners[] = {
    "logistic_regression",
    "naive_bayes",
    "naive_bayes&distribution=bernoulli",
    "svm&probability=true",
    "svm&kernel=linear&probability=true",
    "decision_tree&max_depth=1",
    "linear_regression&task=regression",
};

TEST_EACH(a_gap_predicts_what_gaps_meant_in_training, G_N_ELEMENTS(learners))
{
    enum { FRESH = 200 };
    Daemon *daemon = daemon_start(NULL);
    for (size_t t = 0; t < G_N_ELEMENTS(types); t++) {
        const char *query =
            test_format("%s&target=bad&types=income:%s&promote=true", learners[_i], types[t]);
        const cJSON *model = train(daemon, query, loans(types[t], 2000, 1));
        ck_assert_ptr_null(warning_in(model, "collinear"));
        daemon_restart(daemon);
        const cJSON *reply =
            api_post(daemon, "/v1/models/m/predict", loans(types[t], FRESH, 2), 200);
        double sums[2] = {0};
        for (size_t row = 0; row < FRESH; row++)
            sums[row % 4 == 0] += number_at(reply, json_find(reply, "probabilities")
                                                       ? test_format("probabilities.%zu.1", row)
                                                       : test_format("predictions.%zu", row));
        assert_near(sums[1] / (FRESH * 0.25), 0.8, 0.04);
        assert_near(sums[0] / (FRESH * 0.75), 0.1, 0.04);
        ck_assert_uint_eq(length_at(reply, "warnings"), 0);
    }
}

TEST(an_explanation_counts_the_indicator_to_its_column)
{
    static const char *const explained[] = {"logistic_regression", "naive_bayes"};
    Daemon *daemon = daemon_start(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(explained); i++) {
        train(daemon, test_format("%s&target=bad&promote=true", explained[i]),
              loans("number", 2000, 1));
        const char *row = "{'income':null,'age':45}";
        double p =
            number_at(api_post(daemon, "/v1/models/m/predict", row, 200), "probabilities.0.1");
        const cJSON *why =
            json_at(api_post(daemon, "/v1/models/m/explain", row, 200), "explanations.0");
        double income = number_at(why, "contributions.income");
        ck_assert_uint_eq(length_at(why, "contributions"), 2);
        ck_assert_double_gt(income, 2);
        assert_near(number_at(why, "base") + income + number_at(why, "contributions.age"),
                    log(p / (1 - p)), 1e-9);
    }
}

/* y is x and noise, and `shift` more in the first rows, which lack a, b and the day. */
static const char *shared_gaps(size_t gaps, double shift, bool marked)
{
    Rng rng = rng_stream(3, 0);
    GString *csv = g_string_new("x,a,b,day,kind,y\n");
    for (size_t row = 0; row < 400; row++) {
        double x = rng_normal(&rng), a = rng_normal(&rng), noise = rng_normal(&rng) / 10;
        const char *cells =
            row < gaps ? ",," : test_format("%.3f,%zu.5,%s", a, row % 17, drawn_cell("date", &rng));
        const char *kind = marked && row < gaps ? "none" : row % 2 ? "odd" : "even";
        g_string_append_printf(csv, "%.3f,%s,%s,%.3f\n", x, cells, kind,
                               x + noise + (row < gaps ? shift : 0));
    }
    return finished(csv);
}

static size_t count_indicators(const cJSON *model)
{
    size_t count = 0;
    for (const cJSON *each = json_at(model, "details.coefficients")->child; each; each = each->next)
        count += strstr(each->string, "missing") != NULL;
    return count;
}

static double predict_gaps(Daemon *daemon, const char *kind)
{
    const char *rows = test_format("x,a,b,day,kind\n0,,,,%s\n", kind);
    return number_at(api_post(daemon, "/v1/models/m/predict", rows, 200), "predictions.0");
}

TEST_EACH(gaps_that_columns_share_are_marked_once, 2)
{
    bool by_a_level = _i;
    Daemon *daemon = daemon_start(NULL);
    const cJSON *model =
        train(daemon, "linear_regression&target=y", shared_gaps(60, 5, by_a_level));
    ck_assert_uint_eq(count_indicators(model), !by_a_level);
    ck_assert_ptr_null(warning_in(model, "collinear"));
    assert_near(predict_gaps(daemon, by_a_level ? "none" : "odd"), 5, 0.05);
}

TEST(two_odd_rows_with_gaps_do_not_make_a_served_gap_wild)
{
    Daemon *daemon = daemon_start(NULL);
    const cJSON *model = train(daemon, "linear_regression&target=y", shared_gaps(2, 10, false));
    ck_assert_uint_eq(count_indicators(model), 0);
    assert_near(predict_gaps(daemon, "odd"), 0, 0.5);
}

TEST(a_few_gaps_get_an_indicator_only_if_they_matter)
{
    Daemon *daemon = daemon_start(NULL);
    const char *query = "linear_regression&target=y";
    ck_assert_uint_eq(count_indicators(train(daemon, query, shared_gaps(6, 5, false))), 1);
    ck_assert_uint_eq(count_indicators(train(daemon, query, shared_gaps(6, 0, false))), 0);
}

TEST(numerous_gaps_count_though_another_column_hides_their_effect)
{
    Daemon *daemon = daemon_start(NULL);
    train(daemon, "linear_regression&target=y", shared_gaps(100, 0.15, false));
    assert_near(predict_gaps(daemon, "odd"), 0.15, 0.03);
}

TEST(among_many_columns_with_gaps_only_the_telling_one_gets_an_indicator)
{
    enum { COLUMNS = 20 };
    Rng rng = rng_stream(4, 0);
    GString *csv = g_string_new("y");
    for (size_t c = 0; c < COLUMNS; c++)
        g_string_append_printf(csv, ",x%zu", c);
    for (size_t row = 0; row < 200; row++) {
        bool telling = row % 5 == 0;
        g_string_append_printf(csv, "\n%s",
                               rng_uniform(&rng) < (telling ? 0.8 : 0.1) ? "bad" : "good");
        for (size_t c = 0; c < COLUMNS; c++) {
            bool gap = c == 7 ? telling : rng_uniform(&rng) < 0.2;
            g_string_append_printf(csv, ",%s", gap ? "" : test_format("%.3f", rng_normal(&rng)));
        }
    }
    const cJSON *model = train(daemon_start(NULL), "logistic_regression&target=y", finished(csv));
    ck_assert_uint_eq(count_indicators(model), 1);
    assert_contains(printed_at(model, "details.coefficients"), "'x7.missing=yes'");
}

TEST(clusters_and_projections_get_no_indicator)
{
    const cJSON *model = train(daemon_start(NULL), "pca&exclude=bad", loans("number", 400, 1));
    ck_assert_str_eq(printed_at(model, "details.columns"), "['income','age']");
}
