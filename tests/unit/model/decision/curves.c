#include "model/decision/curves.h"

#include "support/fitting.h"
#include "support/samples.h"

enum { ROWS = 400 };

static void weighted_row(GString *csv, size_t row, Rng *rng)
{
    bool positive = rng_uniform(rng) < 0.3;
    g_string_append_printf(csv, "%.1f,%d,%zu", positive + rng_normal(rng), positive, 1 + row % 3);
}

/* The weights of the negative and of the positive rows whose probability reaches the threshold. */
static void count_flagged(const Table *table, const double *probabilities, double threshold,
                          double flagged[2])
{
    flagged[0] = flagged[1] = 0;
    for (size_t row = 0; row < ROWS; row++)
        if (probabilities[2 * row + 1] >= threshold)
            flagged[(int)table->columns[1].numbers[row]] += table->columns[2].numbers[row];
}

static bool has_point(const cJSON *points, double x, double y)
{
    const cJSON *point;
    cJSON_ArrayForEach (point, points)
        if (fabs(number_at(point, "0") - x) < 1e-12 && fabs(number_at(point, "1") - y) < 1e-12)
            return true;
    return false;
}

TEST(the_curves_and_metrics_are_the_sums_over_the_rows)
{
    const Table *table = table_from(generated_csv("x,y,w", ROWS, 1, weighted_row));
    Model *model = fit(
        table, "{'algorithm':'logistic_regression','target':'y','weight':'w','validation':'none',"
               "'costs':{'false_positive':2,'false_negative':5}}");
    const double *probabilities = predict(model, table)->outputs.values;
    const cJSON *plots = plots_of(model), *document = document_of(model), *entry;
    double all[2], flagged[2], precisions = 0, squares = 0;
    count_flagged(table, probabilities, 0, all);
    double total = all[0] + all[1];

    ck_assert_uint_eq(length_at(plots, "thresholds"), 110);
    cJSON_ArrayForEach (entry, json_at(plots, "thresholds")) {
        count_flagged(table, probabilities, number_at(entry, "threshold"), flagged);
        assert_near(number_at(entry, "true_positives"), flagged[1], 0);
        assert_near(number_at(entry, "true_negatives"), all[0] - flagged[0], 0);
        assert_near(number_at(entry, "cost"), (2 * flagged[0] + 5 * (all[1] - flagged[1])) / total,
                    1e-12);
    }

    size_t on_gain = 0, on_precision = 0;
    for (size_t row = 0; row < ROWS; row++) {
        double p = probabilities[2 * row + 1], y = table->columns[1].numbers[row],
               weight = table->columns[2].numbers[row];
        count_flagged(table, probabilities, p, flagged);
        double recall = flagged[1] / all[1], precision = flagged[1] / (flagged[0] + flagged[1]);
        precisions += y * weight * precision;
        squares += weight * (p - y) * (p - y);
        on_gain += has_point(json_at(plots, "cumulative_gain.0.points"),
                             (flagged[0] + flagged[1]) / total, recall);
        on_precision += has_point(json_at(plots, "precision_recall.0.points"), recall, precision);
    }
    ck_assert(on_gain > 0.8 * ROWS &&
              on_precision == on_gain); /* x has few values, so most are drawn */
    assert_near(number_at(document, "metrics.training.average_precision"), precisions / all[1],
                1e-12);
    assert_near(number_at(document, "metrics.training.brier"), squares / total, 1e-12);
    assert_near(number_at(document, "metrics.baseline.average_precision"), all[1] / total, 1e-12);

    double promised = 0, observed = 0;
    for (size_t bin = 0; bin < length_at(plots, "calibration.0.rows"); bin++) {
        double rows = number_at(plots, test_format("calibration.0.rows.%zu", bin));
        promised += rows * number_at(plots, test_format("calibration.0.points.%zu.0", bin));
        observed += rows * number_at(plots, test_format("calibration.0.points.%zu.1", bin));
        assert_near(rows, total / 10, total / 25);
    }
    assert_near(observed, all[1], 1e-9);
    assert_near(promised, all[1], 0.1); /* the intercept makes them equal */
}
