/* Intervals and sets that fit the row, measured on fresh rows. */
#include "model/model_private.h"
#include "support/fitting.h"
#include "support/samples.h"

#include "fitd/math/sort.h"

#define LINEAR "'algorithm':'linear_regression','task':'regression','target':'y'"

/* With these, a fifth's coverage has a standard error of at most 0.014. */
enum { TRAINING_ROWS = 8000, FRESH_ROWS = 10000 };

typedef void (*RowWriter)(GString *csv, size_t row, Rng *rng);

static const Table *rows_of(RowWriter write_row, size_t rows, uint64_t seed)
{
    return table_from(generated_csv("a,b,y", rows, seed, write_row));
}

static const Prediction *covering(const Model *model, const Table *table, double coverage)
{
    Prediction *prediction = (Prediction *)predict(model, table);
    Error err;
    assert_ok(prediction_apply_coverage(model, prediction, coverage, &err));
    return prediction;
}

static double width_at(const Prediction *prediction, size_t row)
{
    return prediction->regions[2 * row + 1] - prediction->regions[2 * row];
}

static void assert_fifths_covered(const Prediction *prediction, const Table *fresh,
                                  const double *sorted_by, double coverage)
{
    g_autofree uint32_t *order = g_new(uint32_t, FRESH_ROWS);
    double covered[5] = {0};
    Error err;
    assert_ok(sort_order(sorted_by, FRESH_ROWS, order, &err));
    for (size_t i = 0; i < FRESH_ROWS; i++) {
        const double *ends = prediction->regions + 2 * (size_t)order[i];
        double y = fresh->columns[2].numbers[order[i]];
        covered[5 * i / FRESH_ROWS] += ends[0] <= y && y <= ends[1];
    }
    for (size_t fifth = 0; fifth < 5; fifth++)
        assert_near(5 * covered[fifth] / FRESH_ROWS, coverage, 0.05);
}

static void price_row(GString *csv, size_t row G_GNUC_UNUSED, Rng *rng)
{
    double a = 1 + 9 * rng_uniform(rng), b = rng_normal(rng);
    g_string_append_printf(csv, "%.4f,%.4f,%.4f", a, b, a * exp(0.15 * rng_normal(rng)));
}

/* Most are 0 or 1 at the low end, where a line predicts less than 0. */
static void count_row(GString *csv, size_t row G_GNUC_UNUSED, Rng *rng)
{
    double a = rng_normal(rng), b = rng_normal(rng), left = exp(0.5 + 0.8 * a);
    int count = 0;
    while ((left += log1p(-rng_uniform(rng))) > 0)
        count++;
    g_string_append_printf(csv, "%.4f,%.4f,%d", a, b, count);
}

/* The errors have one mean size, but those of the dearest rows hardly vary. */
static void two_shapes_row(GString *csv, size_t row, Rng *rng)
{
    double a = rng_uniform(rng), b = rng_normal(rng);
    double size = a > 0.8 ? 0.5 + rng_uniform(rng) : -log1p(-rng_uniform(rng));
    g_string_append_printf(csv, "%.4f,%.4f,%.4f", a, b, 50 * a + (row % 2 ? size : -size));
}

static const struct {
    RowWriter write_row;
    const char *request;
} uneven[] = {
    {price_row, "{" LINEAR "}"},
    {price_row, "{'algorithm':'blend','target':'y','params':{'members':[{'algorithm':"
                "'linear_regression'},{'algorithm':'decision_tree','params':{'max_depth':4}}]}}"},
    {count_row, "{" LINEAR "}"},
    {two_shapes_row, "{" LINEAR "}"},
};

TEST_EACH(each_fifth_by_prediction_is_covered, G_N_ELEMENTS(uneven))
{
    const Model *model =
        reloaded(fit(rows_of(uneven[_i].write_row, TRAINING_ROWS, 1), uneven[_i].request));
    const Table *fresh = rows_of(uneven[_i].write_row, FRESH_ROWS, 2);
    for (int tenths = 8; tenths <= 9; tenths++) {
        const Prediction *prediction = covering(model, fresh, tenths / 10.0);
        assert_fifths_covered(prediction, fresh, prediction->outputs.values, tenths / 10.0);
    }
}

static void noise_by_number_row(GString *csv, size_t row G_GNUC_UNUSED, Rng *rng)
{
    double a = rng_normal(rng), b = rng_normal(rng);
    g_string_append_printf(csv, "%.4f,%.4f,%.4f", a, b, 3 * a + exp(0.7 * b) * rng_normal(rng));
}

TEST(the_width_follows_a_number_that_does_not_move_the_prediction)
{
    const Model *model =
        reloaded(fit(rows_of(noise_by_number_row, TRAINING_ROWS, 1), "{" LINEAR "}"));
    const Table *fresh = rows_of(noise_by_number_row, FRESH_ROWS, 2);
    assert_fifths_covered(covering(model, fresh, 0.9), fresh, fresh->columns[1].numbers, 0.9);
}

static void noise_by_level_row(GString *csv, size_t row, Rng *rng)
{
    double a = rng_normal(rng), y = 3 * a + (row % 2 ? 4 : 1) * rng_normal(rng);
    g_string_append_printf(csv, "%.4f,%s,%.4f", a, row % 2 ? "wild" : "calm", y);
}

/* 90% of a normal distribution lies within 1.645 deviations of its mean. */
TEST(the_width_follows_a_category_and_an_unseen_level_lies_between)
{
    const Model *model = fit(rows_of(noise_by_level_row, TRAINING_ROWS, 1), "{" LINEAR "}");
    const Prediction *prediction = covering(model, table_from("a,b\n0,calm\n0,wild\n0,new"), 0.9);
    assert_near(width_at(prediction, 0) / (2 * 1.645), 1, 0.1);
    assert_near(width_at(prediction, 1) / (2 * 1.645), 4, 0.4);
    assert_near(width_at(prediction, 2) / (2 * 1.645), 2.5, 0.5);
}

static void even_row(GString *csv, size_t row G_GNUC_UNUSED, Rng *rng)
{
    double a = rng_normal(rng), b = rng_normal(rng);
    g_string_append_printf(csv, "%.4f,%.4f,%.4f", a, b, 3 * a + rng_normal(rng));
}

TEST(even_noise_mostly_gets_one_width)
{
    size_t constant = 0;
    for (uint64_t seed = 0; seed < 20; seed++) {
        const Model *model = fit(rows_of(even_row, 500, seed), "{" LINEAR "}");
        const Prediction *prediction = covering(model, table_from("a,b\n-2,-2\n2,2"), 0.9);
        constant += fabs(width_at(prediction, 0) - width_at(prediction, 1)) < 1e-9;
        ck_assert_double_lt(prediction->regions[0], 0);
    }
    ck_assert_uint_ge(constant, 15);
}

TEST(a_count_gets_no_negative_bound)
{
    const Model *model = reloaded(fit(rows_of(count_row, 500, 1), "{" LINEAR "}"));
    const Prediction *prediction = covering(model, table_from("a,b\n-50,0\n-1,0"), 0.9);
    ck_assert_double_lt(prediction->outputs.values[0], -10);
    for (size_t row = 0; row < 2; row++) {
        assert_near(prediction->regions[2 * row], 0, 0);
        ck_assert_double_gt(prediction->regions[2 * row + 1], 0);
    }
}

static void rare_row(GString *csv, size_t row, Rng *rng)
{
    bool positive = row % 20 == 0;
    double a = rng_normal(rng) + positive, b = rng_normal(rng);
    g_string_append_printf(csv, "%.4f,%.4f,%d", a, b, positive);
}

static const char *const classifiers[] = {
    "'logistic_regression'",
    "'naive_bayes'",
    "'svm','params':{'kernel':'linear','class_weight':'balanced'}",
    "'decision_tree'",
    "'gradient_boosting','params':{'max_iter':10}",
};

TEST_EACH(a_class_of_one_row_in_twenty_is_covered, G_N_ELEMENTS(classifiers))
{
    const char *request = test_format("{'target':'y','algorithm':%s}", classifiers[_i]);
    const Model *model = reloaded(fit(rows_of(rare_row, TRAINING_ROWS, 1), request));
    const Prediction *prediction = covering(model, rows_of(rare_row, FRESH_ROWS, 2), 0.9);
    double covered[2] = {0};
    for (size_t row = 0; row < FRESH_ROWS; row++)
        covered[row % 20 == 0] += prediction->regions[2 * row + (row % 20 == 0)];
    assert_near(covered[0] / (0.95 * FRESH_ROWS), 0.9, 0.06);
    assert_near(covered[1] / (0.05 * FRESH_ROWS), 0.9, 0.06);
}

/* The worst of five scores covers 5/6 of new rows: enough for 0.8, but not for 0.9. */
TEST(a_class_with_too_few_rows_for_the_coverage_is_in_every_set)
{
    const Model *model = fit(rows_of(rare_row, 100, 1), "{'target':'y','algorithm':'naive_bayes'}");
    const Table *far = table_from("a,b\n-9,9");
    assert_near(covering(model, far, 0.8)->regions[1], 0, 0);
    assert_near(covering(model, far, 0.9)->regions[1], 1, 0);
}

static void many_classes_row(GString *csv, size_t row, Rng *rng)
{
    size_t class = row % 200, column = class % 20, line = class / 20;
    double a = (double)column + 0.3 * rng_normal(rng), b = (double)line + 0.3 * rng_normal(rng);
    g_string_append_printf(csv, "%.4f,%.4f,%zu", a, b, class);
}

TEST(many_rare_classes_share_a_cutoff_and_get_small_sets)
{
    const Model *model =
        reloaded(fit(rows_of(many_classes_row, 1600, 1),
                     "{'target':'y','task':'classification','algorithm':'naive_bayes'}"));
    const Prediction *prediction = covering(model, rows_of(many_classes_row, 1000, 2), 0.9);
    double covered = 0;
    for (size_t row = 0; row < 1000; row++)
        covered += prediction->regions[row * 200 + row % 200];
    assert_near(covered / 1000, 0.92, 0.04);
    ck_assert_double_lt(total_weight(prediction->regions, (size_t)1000 * 200) / 1000, 3);
}

static const struct {
    const char *name;
    ArrayType type;
    double first; /* replaces the array's first item */
} damage[] = {
    {"conformal.floor", ARRAY_F64, NAN},          {"conformal.spread.inputs", ARRAY_U32, 3},
    {"conformal.spread.counts", ARRAY_U32, 1000}, {"conformal.spread.knots", ARRAY_F64, 1e9},
    {"conformal.spread.factors", ARRAY_F64, 0},   {"conformal.strata.edges", ARRAY_F64, 1e9},
    {"conformal.strata.scores", ARRAY_F64, 1e9},  {"conformal.strata.fitted", ARRAY_F64, NAN},
    {"conformal.strata.counts", ARRAY_U32, 1e6},  {"conformal.strata.fitted_counts", ARRAY_U32, 1},
    {"conformal.strata.rows", ARRAY_U64, 0},      {"conformal.strata.fitted_rows", ARRAY_U64, 1e10},
    {"conformal.strata.classes", ARRAY_U32, 2},
};

TEST_EACH(a_damaged_array_is_refused, G_N_ELEMENTS(damage))
{
    const char *name = damage[_i].name;
    const Model *model =
        g_str_has_suffix(name, "classes")
            ? fit(rows_of(rare_row, 400, 1), "{'target':'y','algorithm':'naive_bayes'}")
            : fit(rows_of(count_row, 2000, 1), "{" LINEAR "}");
    ArrayType type = damage[_i].type;
    Error err;
    void *items =
        (void *)bundle_get(model->record, name, type, bundle_count(model->record, name), &err);
    ck_assert_ptr_nonnull(items);
    if (type == ARRAY_F64)
        *(double *)items = damage[_i].first;
    else if (type == ARRAY_U32)
        *(uint32_t *)items = (uint32_t)damage[_i].first;
    else
        *(uint64_t *)items = (uint64_t)damage[_i].first;
    Model *loaded;
    assert_fails(model_load(memory_source(stored_form(model)), &loaded, &err), ERR_DAMAGED,
                 "conformal.");
}
