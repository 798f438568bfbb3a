#include "support/fitting.h"

#include "algo/isolation/grower.h"

#define FOREST "{'algorithm':'isolation_forest'}"

static Model *fit_with(const Table *table, const char *params)
{
    return fit(table, test_format("{'algorithm':'isolation_forest','params':{%s}}", params));
}

static double *random_cells(double (*draw)(Rng *), size_t count, uint64_t seed)
{
    double *x = test_doubles(count);
    Rng rng = rng_stream(seed, 0);
    for (size_t i = 0; i < count; i++)
        x[i] = draw(&rng);
    return x;
}

static const Table *normal_rows(size_t rows, size_t columns)
{
    return table_from_matrix(random_cells(rng_normal, rows * columns, 1), rows, columns, NULL);
}

#define ORDERS_HEADER "amount,weight,tip,country,city,placed,note\n"

/* `tip` is often missing, one order in 500 is from Tuvalu, and most cities occur once or twice. */
static const Table *orders(void)
{
    static const char *const countries[] = {"Chile", "Ghana", "Nepal"};
    static const char *const words[] = {"leave", "parcel", "door", "ring", "bell", "back", "gate"};
    g_autoptr(GString) csv = g_string_new(ORDERS_HEADER);
    Rng rng = rng_stream(2, 0);
    for (size_t row = 0; row < 2000; row++) {
        g_string_append_printf(csv, "%.3f,", 50 + 10 * rng_normal(&rng));
        g_string_append_printf(csv, "%.3f,", 5 + rng_normal(&rng));
        if (row % 3 > 0)
            g_string_append_printf(csv, "%.3f", 3 + rng_normal(&rng));
        g_string_append_printf(csv, ",%s,", row % 500 ? countries[rng_below(&rng, 3)] : "Tuvalu");
        g_string_append_printf(csv, "c%zu,", rng_below(&rng, 900));
        g_string_append_printf(csv, "2024-%02zu-%02zu,please", 1 + row % 3,
                               1 + rng_below(&rng, 28));
        for (int word = 0; word < 5; word++)
            g_string_append_printf(csv, " %s", words[rng_below(&rng, G_N_ELEMENTS(words))]);
        g_string_append_c(csv, '\n');
    }
    return table_from(csv->str);
}

static Model *fit_orders(void)
{
    return fit(orders(), "{'algorithm':'isolation_forest','features':"
                         "['amount','weight','tip','country','city','placed','note']}");
}

/* A usual order, followed by one whose cell in this column is another. */
static const Table *orders_with(const char *column, const char *cell)
{
    static const char *const usual[][2] = {
        {"amount", "50"},
        {"weight", "5"},
        {"tip", "3"},
        {"country", "Ghana"},
        {"city", "c1"},
        {"placed", "2024-02-14"},
        {"note", "please leave parcel back door gate"},
    };
    const char *csv = ORDERS_HEADER;
    for (int row = 0; row < 2; row++)
        for (size_t c = 0; c < G_N_ELEMENTS(usual); c++)
            csv = test_format("%s%s%c", csv,
                              row == 1 && g_str_equal(usual[c][0], column) ? cell : usual[c][1],
                              c + 1 < G_N_ELEMENTS(usual) ? ',' : '\n');
    return table_from(csv);
}

TEST(the_average_path_length_is_the_papers)
{
    assert_near(average_path_length(1), 0, 0);
    assert_near(average_path_length(2), 1, 0);
    assert_near(average_path_length(256), 10.244770920119917, 1e-12);
}

/* The first cut isolates the 1 from the three 0s, which no cut can separate. */
TEST(a_score_follows_from_the_path_length)
{
    const Table *table = table_from("x\n0\n0\n0\n1\n");
    Outputs predicted = predict(fit(table, FOREST), table)->outputs;
    double c3 = average_path_length(3), c4 = average_path_length(4);
    assert_near(predicted.values[0], exp2(-(1 + c3) / c4), 1e-14);
    assert_near(predicted.values[3], exp2(-1 / c4), 1e-14);
    ck_assert(!predicted.labels[0] && predicted.labels[3]);
}

TEST(equal_rows_are_not_anomalies)
{
    const Table *table = table_from_matrix(test_doubles(200), 100, 2, NULL);
    Outputs predicted = predict(fit(table, FOREST), table)->outputs;
    assert_near(predicted.values[0], 0.5, 1e-13);
    ck_assert(!predicted.labels[0]);
}

TEST(contamination_is_the_fraction_that_is_flagged)
{
    enum { ROWS = 12000 };
    const Table *table = normal_rows(ROWS, 3);
    Model *model = fit_with(table, "'contamination':0.01,'n_estimators':20");
    Outputs predicted = predict(model, table)->outputs;
    double threshold = number_at(document_of(model), "details.threshold");
    size_t flagged = 0;
    for (size_t row = 0; row < ROWS; row++) {
        assert_near(predicted.labels[row], predicted.values[row] > threshold, 0);
        flagged += predicted.labels[row];
    }
    ck_assert_uint_eq(flagged, ROWS / 100);
    assert_near(number_at(document_of(model), "metrics.training.anomaly_fraction"), 0.01, 0);
}

static double log_normal(Rng *rng)
{
    return exp(rng_normal(rng));
}

static size_t count_flagged(Model *model, const Table *table)
{
    Outputs predicted = predict(model, table)->outputs;
    size_t flagged = 0;
    for (size_t row = 0; row < table->rows; row++)
        flagged += predicted.labels[row];
    return flagged;
}

static const struct {
    double (*draw)(Rng *);
    size_t columns;
    double max_flagged; /* the fraction of new rows */
} clean_tables[] = {
    {rng_uniform, 2, 0.015}, {rng_uniform, 30, 0},   {rng_normal, 1, 0.015},
    {rng_normal, 30, 0.001}, {log_normal, 5, 0.015},
};

TEST_EACH(the_default_flags_few_rows_of_a_clean_table, G_N_ELEMENTS(clean_tables))
{
    enum { ROWS = 4000 };
    size_t columns = clean_tables[_i].columns;
    const Table *tables[2];
    for (size_t seed = 0; seed < 2; seed++)
        tables[seed] = table_from_matrix(random_cells(clean_tables[_i].draw, ROWS * columns, seed),
                                         ROWS, columns, NULL);
    Model *model = fit(tables[0], FOREST);
    ck_assert_uint_le(count_flagged(model, tables[0]), ROWS / 100);
    ck_assert_double_le((double)count_flagged(model, tables[1]) / ROWS,
                        clean_tables[_i].max_flagged);
}

TEST(the_default_flags_planted_outliers)
{
    enum { ROWS = 2000, COLUMNS = 5, PLANTED = 10 };
    double *x = random_cells(rng_normal, (size_t)ROWS * COLUMNS, 4);
    for (size_t i = 0; i < (size_t)PLANTED * COLUMNS; i++)
        x[i] += copysign(3, x[i]);
    Model *model = fit(table_from_matrix(x, ROWS, COLUMNS, NULL), FOREST);
    ck_assert_uint_eq(count_flagged(model, table_from_matrix(x, PLANTED, COLUMNS, NULL)), PLANTED);
}

TEST(the_default_flags_every_wild_row_though_they_exceed_one_in_a_hundred)
{
    enum { ROWS = 2000, COLUMNS = 30, WILD = 60 };
    double *x = random_cells(rng_normal, (size_t)ROWS * COLUMNS, 5);
    for (size_t row = 0; row < WILD; row++)
        x[row * COLUMNS + row % COLUMNS] = 1000;
    const Table *table = table_from_matrix(x, ROWS, COLUMNS, NULL);
    Model *model = fit(table, FOREST);
    ck_assert_uint_eq(count_flagged(model, table_from_matrix(x, WILD, COLUMNS, NULL)), WILD);
    ck_assert_uint_eq(count_flagged(model, table), WILD);
}

TEST(one_far_value_among_many_columns_scores_higher_the_farther_it_is)
{
    enum { COLUMNS = 40, PROBES = 4 };
    Model *model = fit(normal_rows(1000, COLUMNS), FOREST);
    double *x = test_doubles((size_t)PROBES * COLUMNS);
    const double probes[PROBES] = {2, 10, -100, 1e308};
    for (size_t row = 0; row < PROBES; row++)
        x[row * COLUMNS] = probes[row];
    Outputs predicted = predict(model, table_from_matrix(x, PROBES, COLUMNS, NULL))->outputs;
    for (size_t row = 1; row < PROBES; row++)
        ck_assert(predicted.labels[row] && predicted.values[row] > predicted.values[row - 1]);
    ck_assert(!predicted.labels[0]);
    assert_near(predicted.values[PROBES - 1], exp2(-1 / average_path_length(256)), 1e-12);
}

TEST(a_far_value_in_the_training_rows_scores_highest)
{
    enum { ROWS = 3000, COLUMNS = 20 };
    double *x = test_doubles((size_t)ROWS * COLUMNS);
    Rng rng = rng_stream(3, 0);
    for (size_t i = 0; i < (size_t)ROWS * COLUMNS; i++)
        x[i] = i == 0 ? 50 : rng_normal(&rng);
    const Table *table = table_from_matrix(x, ROWS, COLUMNS, NULL);
    const double *scores = predict(fit(table, FOREST), table)->outputs.values;
    for (size_t row = 1; row < ROWS; row++)
        ck_assert(scores[row] < scores[0] - 0.1);
}

static const char *const strange_cells[][2] = {
    {"amount", "500"},       {"amount", ""},           {"country", "Tuvalu"},
    {"country", "Atlantis"}, {"placed", "1970-01-01"}, {"placed", "2099-02-14"},
    {"note", "xyzzy plugh"},
};

TEST_EACH(a_strange_cell_is_flagged_and_gets_the_blame, G_N_ELEMENTS(strange_cells))
{
    Model *model = fit_orders();
    const char *column = strange_cells[_i][0];
    const Table *rows = orders_with(column, strange_cells[_i][1]);
    Outputs predicted = predict(model, rows)->outputs;
    ck_assert(!predicted.labels[0] && predicted.labels[1]);

    const cJSON *explanation = json_at(explained(model, rows, NULL), "explanations.1");
    const cJSON *contributions = json_at(explanation, "contributions");
    double sum = number_at(explanation, "base");
    for (const cJSON *each = contributions->child; each; each = each->next) {
        ck_assert_double_le(number_at(each, ""), number_at(contributions, column));
        sum += number_at(each, "");
    }
    assert_near(sum, predicted.values[1], 1e-12);
}

TEST(an_unusual_use_of_known_words_raises_the_score)
{
    const Table *rows = orders_with("note", "please bell bell bell bell bell");
    const cJSON *reply = explained(fit_orders(), rows, NULL);
    ck_assert_double_lt(number_at(reply, "explanations.0.contributions.note"), 0);
    ck_assert_double_gt(number_at(reply, "explanations.1.contributions.note"), 0);
}

/* A common gap, a new level where most are rare, and the same weekday in a later month and year. */
static const char *const ordinary_cells[][2] = {
    {"tip", ""}, {"city", "elsewhere"}, {"placed", "2026-08-12"}};

TEST_EACH(a_cell_that_is_to_be_expected_is_not_strange, G_N_ELEMENTS(ordinary_cells))
{
    const Table *rows = orders_with(ordinary_cells[_i][0], ordinary_cells[_i][1]);
    Outputs predicted = predict(fit_orders(), rows)->outputs;
    ck_assert(!predicted.labels[1]);
    assert_near(predicted.values[1], predicted.values[0], 0.03);
}

TEST(each_tree_has_max_samples_rows_and_max_features_columns)
{
    Model *model = fit_with(normal_rows(400, 6), "'max_samples':0.25,'max_features':1");
    const cJSON *nodes = json_at(ask(model, "tree", "{'index':7}"), "nodes");
    assert_near(number_at(nodes, "0.weight"), 100, 0);
    assert_near(number_at(document_of(model), "details.depth"), 7, 0);
    for (const cJSON *node = nodes->child; node; node = node->next) {
        if (json_find(node, "feature"))
            ck_assert_str_eq(string_at(node, "feature"), string_at(nodes, "0.feature"));
        else
            assert_near(number_at(node, "prediction"),
                        number_at(node, "depth") +
                            average_path_length((size_t)number_at(node, "weight")),
                        1e-14);
    }
}

static const char *const refusals[][2] = {
    {"'max_samples':1", "at least 2"},
    {"'max_samples':2.5", "whole number"},
    {"'max_features':1.5", "whole number"},
    {"'contamination':0.6", "0.5"},
};

TEST_EACH(a_senseless_parameter_is_refused, G_N_ELEMENTS(refusals))
{
    const char *request =
        test_format("{'algorithm':'isolation_forest','params':{%s}}", refusals[_i][0]);
    Model *model;
    Error err;
    assert_fails(try_fit(normal_rows(20, 2), request, (Progress){0}, &model, &err), ERR_INVALID,
                 refusals[_i][1]);
}
