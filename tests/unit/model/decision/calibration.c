#include "model/decision/calibration.h"

#include "support/fitting.h"
#include "support/samples.h"

/* Six near copies of one weak clue, which naive Bayes counts six times. */
static void repeated_clue(GString *csv, size_t n_classes, Rng *rng)
{
    size_t class = rng_uniform(rng) < 0.6 ? 0 : 1 + rng_below(rng, n_classes - 1);
    double clue = 1.2 * (double)class + rng_normal(rng);
    for (int copy = 0; copy < 6; copy++)
        g_string_append_printf(csv, "%.4f,", clue + 0.1 * rng_normal(rng));
    g_string_append_printf(csv, "%zu", class);
}

static void two_classes(GString *csv, size_t row G_GNUC_UNUSED, Rng *rng)
{
    repeated_clue(csv, 2, rng);
}

static void three_classes(GString *csv, size_t row G_GNUC_UNUSED, Rng *rng)
{
    repeated_clue(csv, 3, rng);
}

static const Table *clues(size_t n_classes, size_t rows, uint64_t seed)
{
    return table_from(
        generated_csv("a,b,c,d,e,f,y", rows, seed, n_classes == 2 ? two_classes : three_classes));
}

/* The largest gap between promised and observed, over fifths of the range with 200 rows or more. */
static double worst_gap(const Model *model, const Table *fresh, size_t n_classes)
{
    const double *probabilities = predict(model, fresh)->outputs.values;
    double gaps[5] = {0}, counts[5] = {0}, worst = 0;
    for (size_t i = 0; i < fresh->rows * n_classes; i++) {
        size_t bin = (size_t)(probabilities[i] * 4.999), row = i / n_classes;
        gaps[bin] += probabilities[i] - (fresh->columns[6].numbers[row] == (double)(i % n_classes));
        counts[bin]++;
    }
    for (size_t bin = 0; bin < 5; bin++)
        worst = counts[bin] >= 200 ? fmax(worst, fabs(gaps[bin]) / counts[bin]) : worst;
    return worst;
}

TEST_EACH(calibrated_probabilities_come_true_on_fresh_rows, 2)
{
    size_t n_classes = 2 + (size_t)_i;
    const Table *table = clues(n_classes, 3000, 1), *fresh = clues(n_classes, 5000, 2);
    Model *plain = fit(table, "{'algorithm':'naive_bayes','target':'y'}");
    Model *model =
        reloaded(fit(table, "{'algorithm':'naive_bayes','target':'y','calibrate':true}"));
    ck_assert(worst_gap(plain, fresh, n_classes) > 0.15);
    assert_near(worst_gap(model, fresh, n_classes), 0, 0.05);

    const cJSON *before = document_of(plain), *after = document_of(model);
    ck_assert(cJSON_IsFalse(json_at(before, "calibrated")) &&
              cJSON_IsTrue(json_at(after, "calibrated")));
    ck_assert(number_at(after, "metrics.validation.log_loss") <
              0.6 * number_at(before, "metrics.validation.log_loss"));
    if (n_classes == 2)
        assert_near(number_at(after, "metrics.training.auc"),
                    number_at(before, "metrics.training.auc"), 1e-12);
}

TEST(a_model_is_calibrated_by_default_only_where_it_is_off_and_that_matters)
{
    const Table *table = clues(2, 1000, 1);
    static const struct {
        const char *algorithm, *more;
        bool calibrated;
    } cases[] = {{"naive_bayes", "", true},
                 {"naive_bayes", ",'calibrate':false", false},
                 {"logistic_regression", "", false}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const cJSON *document = document_of(fit(
            table,
            test_format(
                "{'algorithm':'%s','target':'y','costs':{'false_positive':1,'false_negative':3}%s}",
                cases[i].algorithm, cases[i].more)));
        ck_assert_int_eq(cJSON_IsTrue(json_at(document, "calibrated")), cases[i].calibrated);
    }
}

static const char *const classifiers[] = {"'naive_bayes'", "'svm'", "'decision_tree'",
                                          "'logistic_regression'",
                                          "'random_forest','params':{'n_estimators':10}"};

TEST_EACH(contributions_add_up_to_the_calibrated_probability, 2 * G_N_ELEMENTS(classifiers))
{
    size_t n_classes = 2 + (size_t)_i % 2;
    const Table *fresh = clues(n_classes, 8, 2);
    Model *model =
        fit(clues(n_classes, 200, 1),
            test_format("{'target':'y','calibrate':true,'algorithm':%s}", classifiers[_i / 2]));
    const double *probabilities = predict(model, fresh)->outputs.values;
    for (size_t class = 0; class < 2; class ++) {
        const cJSON *reply = explained(model, fresh, test_format("%zu", class));
        for (size_t row = 0; row < fresh->rows; row++) {
            const cJSON *explanation = json_at(reply, test_format("explanations.%zu", row)), *part;
            double sum = number_at(explanation, "base"), p = probabilities[row * n_classes + class];
            cJSON_ArrayForEach (part, json_at(explanation, "contributions"))
                sum += document_number(part);
            assert_near(n_classes == 2 ? 1 / (1 + exp(-sum)) : exp(sum), p, 1e-9);
        }
    }
}

/* So few rows give two knots. The expected values are those of
 * scikit-learn's sigmoid calibration, on the same log odds. */
TEST(two_knots_are_platt_scaling)
{
    const double log_odds[] = {-3, -2, -1, -0.5, 0, 0.5, 1, 2, 4, 6};
    const uint32_t labels[] = {0, 0, 1, 0, 0, 1, 0, 1, 0, 1};
    double probabilities[10][2];
    for (size_t row = 0; row < 10; row++) {
        probabilities[row][1] = 1 / (1 + exp(-log_odds[row]));
        probabilities[row][0] = 1 - probabilities[row][1];
    }
    g_auto(Arena) arena = {0};
    LabelledPredictions held_out = {10, .labels = labels, .predicted.values = *probabilities,
                                    .outputs = 2};
    Calibration calibration;
    Error err;
    assert_ok(calibration_fit(&held_out, (Progress){0}, &arena, &calibration, &err));
    assert_near(calibrated_log_odds(calibration, 1, 0), -0.539269, 1e-4);
    assert_near(calibrated_log_odds(calibration, 0, -2), 0.112290, 1e-4);
}
