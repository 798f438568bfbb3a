#include "support/fitting.h"

typedef enum { GOOD, SHUFFLED, FLIPPED, INVERTED, UNKNOWN, DRIFTED } Labels;

typedef struct {
    const char *request;
    double strength, offset;
    bool regresses;
} Scenario;

#define LOGISTIC "'algorithm':'logistic_regression'"

static const Scenario scenarios[] = {
    {LOGISTIC, 2.5, -1, false},
    {LOGISTIC ",'params':{'class_weight':'balanced'}", 2, -3, false},
    {"'algorithm':'random_forest','params':{'n_estimators':20}", 2.5, -1, false},
    {"'algorithm':'svm'", 2.5, -1, false},
    {"'algorithm':'linear_regression'", 2.5, 10, true},
};

/* Each seed gives its own features, whatever the labels. */
static const char *rows_of(Scenario scenario, size_t rows, uint64_t seed, Labels labels)
{
    GString *csv = g_string_new(NULL);
    Rng rng = rng_stream(seed, 0);
    for (size_t row = 0; row < rows; row++) {
        double a = rng_normal(&rng), b = rng_normal(&rng), other = rng_normal(&rng);
        double noise = rng_normal(&rng), draw = rng_uniform(&rng);
        bool flips = rng_uniform(&rng) < (labels == FLIPPED ? 0.4 : labels == INVERTED);
        double cause = labels == SHUFFLED ? other : labels == DRIFTED ? 0.6 * a + 0.8 * b : a;
        double effect = scenario.strength * cause,
               y = scenario.offset + (flips ? -effect : effect) + noise;
        if (!scenario.regresses)
            y = (draw < 1 / (1 + exp(-scenario.offset - effect))) != flips;
        g_string_append_printf(csv, "%.5f,%.5f,%.5g\n", a, b, labels == UNKNOWN ? 0 : y);
    }
    return test_keep(g_string_free(csv, false), g_free);
}

static const Model *trained(Scenario scenario, const char *rows)
{
    return fit(table_from(test_format("a,b,y\n%s", rows)),
               test_format("{'target':'y',%s}", scenario.request));
}

static Finding found(const Model *live, const char *request, const char *rows, const char *more)
{
    Comparison comparison;
    retrain(live, table_from(test_format("a,b,y\n%s%s", rows, more)),
            test_format("{'target':'y',%s}", request), &comparison);
    return comparison.finding;
}

TEST_EACH(more_good_rows_are_promoted_nine_times_in_ten, G_N_ELEMENTS(scenarios))
{
    Scenario scenario = scenarios[_i];
    size_t promoted = 0;
    for (uint64_t seed = 0; seed < 10; seed++) {
        const char *history = rows_of(scenario, 400, seed, GOOD);
        const Model *live = trained(scenario, history);
        const char *month = rows_of(scenario, 20 + 40 * seed, 100 + seed, GOOD);
        promoted += found(live, scenario.request, history, month) == FOUND_NO_WORSE;
    }
    ck_assert_uint_ge(promoted, 9);
}

TEST_EACH(bad_labels_count_against_a_version, G_N_ELEMENTS(scenarios))
{
    Scenario scenario = scenarios[_i];
    const char *history = rows_of(scenario, 800, 1, GOOD), *request = scenario.request;
    const Model *live = trained(scenario, history);
    for (Labels labels = SHUFFLED; labels <= UNKNOWN; labels++)
        ck_assert_int_ge(found(live, request, history, rows_of(scenario, 400, 2, labels)),
                         FOUND_NO_SCORE);

    /* The whole table, with its old features or with new ones. */
    for (uint64_t seed = 1; seed <= 2; seed++) {
        ck_assert_int_eq(found(live, request, rows_of(scenario, 800, seed, SHUFFLED), ""),
                         FOUND_NO_SIGNAL);
        ck_assert_int_ge(found(live, request, rows_of(scenario, 800, seed, FLIPPED), ""),
                         FOUND_NO_SCORE);
        ck_assert_int_eq(found(live, request, rows_of(scenario, 800, seed, INVERTED), ""),
                         FOUND_CHANGED_LABELS);
    }
}

TEST(a_weak_models_labels_cannot_be_inverted_either)
{
    Scenario weak = {LOGISTIC, 0.5, 0, false};
    const Model *live = trained(weak, rows_of(weak, 1500, 1, GOOD));
    ck_assert_int_eq(found(live, LOGISTIC, rows_of(weak, 1500, 2, INVERTED), ""),
                     FOUND_SWAPPED_CLASSES);
}

TEST(a_month_with_none_of_a_rare_class_is_not_yet_labelled)
{
    Scenario rare = {LOGISTIC, 1, -3.4, false};
    const char *history = rows_of(rare, 2000, 1, GOOD);
    ck_assert_int_eq(
        found(trained(rare, history), LOGISTIC, history, rows_of(rare, 250, 2, UNKNOWN)),
        FOUND_ONE_CLASS);
}

TEST(a_bad_month_shows_in_a_long_history)
{
    const char *history = rows_of(scenarios[0], 8000, 1, GOOD);
    ck_assert_int_eq(found(trained(scenarios[0], history), LOGISTIC, history,
                           rows_of(scenarios[0], 100, 2, FLIPPED)),
                     FOUND_NEW_ROWS_BELOW_BENCHMARK);
}

TEST_EACH(a_changed_world_is_followed, 2)
{
    Scenario scenario = scenarios[_i == 0 ? 0 : 4];
    const char *history = rows_of(scenario, 1500, 1, GOOD);
    ck_assert_int_eq(found(trained(scenario, history), scenario.request, history,
                           rows_of(scenario, 1500, 2, DRIFTED)),
                     FOUND_CONCEPT_DRIFT);
}

TEST(a_worse_setting_is_measured_against_live)
{
    Scenario scenario = scenarios[0];
    const char *history = rows_of(scenario, 800, 1, GOOD), *month = rows_of(scenario, 400, 2, GOOD);
    const char *stump = "'algorithm':'decision_tree','params':{'max_depth':1}";
    const Model *live = trained(scenario, history);
    ck_assert_int_eq(found(live, LOGISTIC, history, ""), FOUND_NO_WORSE);
    ck_assert_int_eq(found(live, stump, history, ""), FOUND_BELOW_BENCHMARK);
    ck_assert_int_eq(
        found(live, "'algorithm':'decision_tree','params':{'max_depth':3}", history, ""),
        FOUND_SLIGHTLY_WORSE);

    scenario.request = LOGISTIC ",'validation':'none'";
    ck_assert_int_eq(found(trained(scenario, history), stump, history, month),
                     FOUND_WORSE_ON_NEW_ROWS);
}

TEST(a_table_that_was_cut_short_does_not_replace_a_validated_model)
{
    const Model *live = trained(scenarios[4], rows_of(scenarios[4], 200, 1, GOOD));
    ck_assert_int_eq(found(live, scenarios[4].request, rows_of(scenarios[4], 6, 1, GOOD), ""),
                     FOUND_NO_SCORE);
}

TEST(a_score_that_came_from_a_leak_is_no_standard)
{
    const char *rows = rows_of(scenarios[0], 400, 1, GOOD);
    g_autoptr(GRegex) label = g_regex_new(",(\\d)\\n", 0, 0, NULL);
    g_autofree char *leaky = g_regex_replace(label, rows, -1, 0, ",\\1,\\1\\n", 0, NULL);
    const Model *live =
        fit(table_from(test_format("a,b,refund,y\n%s", leaky)), "{'target':'y'," LOGISTIC "}");
    ck_assert_int_eq(found(live, LOGISTIC, rows, ""), FOUND_LEAK_REMOVED);
}

TEST(a_few_bad_rows_a_night_do_not_lower_the_bar)
{
    Scenario scenario = scenarios[4];
    const char *history = rows_of(scenario, 600, 1, GOOD);
    const Model *live = trained(scenario, history);
    double first = number_at(document_of(live), "score.value");
    for (uint64_t night = 0; night < 30; night++) {
        Comparison comparison;
        history = test_format("%s%s", history, rows_of(scenario, 3, 100 + night, INVERTED));
        const Model *next =
            retrain(live, table_from(test_format("a,b,y\n%s", history)),
                    test_format("{'target':'y',%s}", scenario.request), &comparison);
        live = comparison.finding == FOUND_NO_WORSE ? next : live;
    }
    ck_assert_double_gt(number_at(document_of(live), "score.value"), first - 0.15);
}

TEST(a_renamed_column_does_not_hide_inverted_labels)
{
    const Model *live = trained(scenarios[0], rows_of(scenarios[0], 800, 1, GOOD));
    for (Labels labels = GOOD; labels <= INVERTED; labels += INVERTED) {
        Comparison comparison;
        retrain(live, table_from(test_format("a,c,y\n%s", rows_of(scenarios[0], 800, 1, labels))),
                "{'target':'y'," LOGISTIC "}", &comparison);
        ck_assert_int_eq(comparison.finding,
                         labels == GOOD ? FOUND_INCOMPARABLE : FOUND_CHANGED_LABELS);
    }
}

TEST(a_version_with_no_score_needs_rows_that_live_still_predicts)
{
    const char *unscored = LOGISTIC ",'validation':'none'";
    const Model *live = trained(scenarios[0], rows_of(scenarios[0], 600, 1, GOOD));
    ck_assert_int_eq(found(live, unscored, rows_of(scenarios[0], 600, 2, GOOD), ""), FOUND_NOTHING);
    ck_assert_int_ge(found(live, unscored, rows_of(scenarios[0], 600, 1, FLIPPED), ""),
                     FOUND_NO_SCORE);
    ck_assert_int_ge(found(live, unscored, rows_of(scenarios[0], 600, 2, FLIPPED), ""),
                     FOUND_NO_SCORE);
}

static Finding found_in(const Table *before, const Table *after, const char *request)
{
    Comparison comparison;
    request = test_format("{'target':'y',%s}", request);
    retrain(fit(before, request), after, request, &comparison);
    return comparison.finding;
}

static const Table *six_classes(const char *names)
{
    g_autoptr(GString) csv = g_string_new("x,y\n");
    Rng rng = rng_stream(1, 0);
    for (size_t row = 0; row < 600; row++)
        g_string_append_printf(csv, "%.4f,%c\n", 2.0 * (double)(row % 6) + rng_normal(&rng),
                               names[row % 6]);
    return table_from(csv->str);
}

TEST(two_swapped_classes_show_among_many)
{
    ck_assert_int_eq(found_in(six_classes("abcdef"), six_classes("abdcef"), LOGISTIC),
                     FOUND_SWAPPED_CLASSES);
}

/* Tenure grows from one export to the next: for everyone, or only for those who stay. */
static const Table *customers(size_t rows, size_t days, bool only_if_staying)
{
    g_autoptr(GString) csv = g_string_new("a,tenure,y\n");
    Rng rng = rng_stream(1, 0);
    for (size_t row = 0; row < rows; row++) {
        double a = rng_normal(&rng);
        bool left = rng_uniform(&rng) < 1 / (1 + exp(1 - 1.5 * a));
        size_t tenure = rng_below(&rng, 900) + (left && only_if_staying ? 0 : days);
        g_string_append_printf(csv, "%.4f,%zu,%d\n", a, tenure, left);
    }
    return table_from(csv->str);
}

TEST_EACH(rows_that_were_only_updated_do_not_count_as_new, 2)
{
    ck_assert_int_eq(found_in(customers(600, 0, _i), customers(900, 30, _i), scenarios[2].request),
                     FOUND_NO_WORSE);
    ck_assert_int_eq(found_in(customers(600, 0, _i), customers(900, 30, _i), LOGISTIC),
                     FOUND_NO_WORSE);
}

/* A level that grows by `growth` a day. From day 400 it is multiplied by `unit`. */
static const Table *sales(int days, double growth, double unit)
{
    g_autoptr(GString) csv = g_string_new("day,x,y\n");
    Rng rng = rng_stream(1, 0);
    for (int day = 0; day < days; day++) {
        double x = rng_normal(&rng), y = 100 * pow(growth, day) + 3 * x + rng_normal(&rng);
        g_string_append_printf(csv, "%d,%.4f,%.4f\n", day, x, day < 400 ? y : unit * y);
    }
    return table_from(csv->str);
}

TEST(a_series_may_grow_but_not_change_its_unit)
{
    const Table *history = sales(400, 1.003, 1);
    for (size_t w = 2; w <= 4; w += 2) {
        ck_assert_int_lt(found_in(history, sales(460, 1.003, 1), scenarios[w].request),
                         FOUND_SLIGHTLY_WORSE);
        ck_assert_int_ge(found_in(history, sales(460, 1.003, 100), scenarios[w].request),
                         FOUND_NO_SCORE);
    }
}
