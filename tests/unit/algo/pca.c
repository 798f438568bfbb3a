#include "algo/pca/axes.h"
#include "fitd/base/bundle.h"
#include "fitd/math/blas.h"
#include "support/fitting.h"
#include "support/mixed_features.h"

extern const Algorithm pca_algorithm;

static const char *request(const char *params)
{
    return test_format("{'algorithm':'pca','params':%s}", params);
}

static const double *stored(const Estimator *estimator, const char *name)
{
    Error err;
    const double *values;
    assert_ok(
        BUNDLE_GET(estimator->arrays, name, values, bundle_count(estimator->arrays, name), &err));
    return values;
}

static double *centred_matrix(MixedFeatures data)
{
    size_t rows = data.x.rows, width = data.x.layout->width;
    double *centred = test_doubles(rows * width), *means = test_doubles(width);
    for (size_t i = 0; i < rows * width; i++)
        means[i % width] += data.dense[i] / (double)rows;
    for (size_t i = 0; i < rows * width; i++)
        centred[i] = data.dense[i] - means[i % width];
    return centred;
}

/* These shapes reach all three methods: covariance, row Gram and matrix-free. */
static const struct {
    size_t rows, numbers, categories, words, count;
} shapes[] = {{200, 8, 2, 12, 26},  {5, 9, 0, 0, 5},     {200, 40, 0, 0, 3},
              {30, 2000, 1, 0, 30}, {40, 300, 2, 60, 4}, {130, 3, 2, 1800, 4}};

TEST_EACH(every_method_agrees_with_the_svd, G_N_ELEMENTS(shapes))
{
    Error err;
    size_t rows = shapes[_i].rows, count = shapes[_i].count;
    MixedFeatures data =
        mixed_features(rows, shapes[_i].numbers, shapes[_i].categories, shapes[_i].words);
    int width = (int)data.x.layout->width;
    const Estimator *estimator =
        fit_features(&pca_algorithm, test_format("{'n_components':%zu}", count), data.x, NULL);
    const double *components = stored(estimator, "components"), *centred = centred_matrix(data);
    double *singular = test_doubles(rows), *projections = test_doubles(rows * count);
    ck_assert_int_eq(LAPACKE_dgesdd(LAPACK_COL_MAJOR, 'N', width, (int)rows, centred_matrix(data),
                                    width, singular, NULL, 1, NULL, 1),
                     0);
    assert_ok(pca_algorithm.predict(estimator, &data.x, (Rows){0, rows},
                                    (Outputs){NULL, projections}, &err));

    double total = cblas_ddot((int)rows, singular, 1, singular, 1);
    for (size_t k = 0; k < count; k++) {
        const double *axis = components + k * (size_t)width;
        assert_near(stored(estimator, "deviations")[k], singular[k] / sqrt((double)rows - 1),
                    1e-11);
        assert_near(stored(estimator, "ratios")[k], singular[k] * singular[k] / total, 1e-12);
        assert_near(cblas_dnrm2((int)rows, projections + k, (int)count), singular[k], 1e-9);
        if (singular[k] > 1e-9)
            ck_assert_double_gt(axis[cblas_idamax(width, axis, 1)], 0);
        for (size_t other = 0; other <= k; other++)
            assert_near(cblas_ddot(width, axis, 1, components + other * (size_t)width, 1),
                        other == k, 1e-11);
        for (size_t r = 0; r < rows; r++)
            assert_near(projections[r * count + k],
                        cblas_ddot(width, axis, 1, centred + r * (size_t)width, 1), 1e-11);
    }
}

TEST(whitened_projections_have_unit_variance_and_invert)
{
    enum { ROWS = 100, WIDTH = 7 };
    Error err;
    MixedFeatures data = mixed_features(ROWS, 4, 1, 0);
    const Estimator *estimator = fit_features(&pca_algorithm, "{'whiten':true}", data.x, NULL);
    double projections[ROWS * WIDTH], restored[ROWS * WIDTH];
    ck_assert_uint_eq(estimator->outputs, WIDTH);
    assert_ok(pca_algorithm.predict(estimator, &data.x, (Rows){0, ROWS},
                                    (Outputs){NULL, projections}, &err));

    /* The levels sum to one, which leaves the last component no variance. */
    for (size_t k = 0; k < WIDTH; k++)
        assert_near(cblas_dnrm2(ROWS, projections + k, WIDTH), k < WIDTH - 1 ? sqrt(ROWS - 1) : 0,
                    1e-11);
    pca_algorithm.inverse(estimator, projections, ROWS, restored);
    for (size_t i = 0; i < G_N_ELEMENTS(restored); i++)
        assert_near(restored[i], data.dense[i], 1e-12);
}

/* The columns are uncorrelated, with 9/14, 4/14 and 1/14 of the variance. */
static const char three_axes[] = "a,b,c\n3,2,1\n3,-2,-1\n-3,2,-1\n-3,-2,1\n";

TEST(a_fraction_keeps_the_fewest_components_that_exceed_it)
{
    const double fractions[] = {0.6, 0.9, 0.95};
    for (size_t i = 0; i < G_N_ELEMENTS(fractions); i++) {
        Model *model =
            fit(table_from(three_axes), request(test_format("{'n_components':%g}", fractions[i])));
        ck_assert_uint_eq(length_at(document_of(model), "details.components"), i + 1);
    }
}

TEST(impossible_counts_are_refused)
{
    const char *const cases[][2] = {{"4", "at most 3"}, {"1.5", "a count"}, {"0", "n_components"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Error err;
        Model *model;
        assert_fails(try_fit(table_from(three_axes),
                             request(test_format("{'n_components':%s}", cases[i][0])),
                             (Progress){0}, &model, &err),
                     ERR_INVALID, cases[i][1]);
    }
}

/* Narrow, wide and square. Copies of a column multiply the variance along it. */
TEST_EACH(small_columns_keep_their_variance_beside_a_huge_one, 3)
{
    size_t rows = _i == 2 ? 300 : 4, width = _i == 0 ? 2 : 300;
    double *x = test_doubles(rows * width);
    for (size_t i = 0; i < rows * width; i++) {
        size_t phase = i / width % 4;
        x[i] = i % width < width - 1 ? 3 - 2 * (double)phase : phase < 2 ? 1e10 : -1e10;
    }
    Model *model = fit(table_from_matrix(x, rows, width, NULL), request("{}"));
    double expected = (double)(rows * (width - 1)) / (double)(rows - 1);
    assert_near(number_at(document_of(model), "details.explained_variance.1"), expected,
                (_i == 1 ? 1e-6 : 1e-12) * expected);
}

TEST_EACH(extreme_magnitudes_neither_overflow_nor_vanish, 2)
{
    double unit = _i ? 1e300 : 1e-300, x[] = {0, 0, 3 * unit, 4 * unit, 6 * unit, 8 * unit};
    const Table *table = table_from_matrix(x, 3, 2, NULL);
    Model *model = fit(table, request("{'n_components':1}"));
    assert_near(number_at(document_of(model), "details.explained_variance_ratio.0"), 1, 1e-15);
    assert_near(predict(model, table)->outputs.values[2] / unit, 5, 1e-14);
}

TEST(data_with_no_variance_whitens_to_zero)
{
    const char *const tables[] = {"a,b\n1,2\n", "a,b\n0.1,2\n0.1,2\n0.1,2\n"};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        Model *model = fit(table_from(tables[i]), request("{'whiten':true}"));
        ck_assert_ptr_nonnull(warning_in(document_of(model), "zero_variance"));
        assert_near(predict(model, table_from("a,b\n5,5\n"))->outputs.values[0], 0, 0);
    }
}

/* With n levels of r rows each, the scatter matrix has the eigenvalue r, n - 1 times over. */
TEST(a_few_components_are_found_among_equal_ones)
{
    enum { REPEATS = 5 };
    for (size_t levels = 8; levels <= 40; levels++) {
        size_t rows = levels * REPEATS;
        g_autoptr(GString) csv = g_string_new("shop\n");
        for (size_t row = 0; row < rows; row++)
            g_string_append_printf(csv, "s%zu\n", row % levels);
        Model *model = fit(table_from(csv->str), request("{'n_components':2}"));
        assert_near(number_at(document_of(model), "details.explained_variance.1"),
                    REPEATS / (double)(rows - 1), 1e-14);
    }
}

TEST(a_deviation_past_the_largest_double_is_refused)
{
    Error err;
    Model *model;
    const Table *table =
        table_from("a,b,c,d\n8e307,8e307,8e307,8e307\n-8e307,-8e307,-8e307,-8e307\n");
    assert_fails(try_fit(table, request("{}"), (Progress){0}, &model, &err), ERR_INVALID,
                 "too large to represent");
}

TEST(all_components_of_a_huge_table_are_refused)
{
    Error err;
    size_t bytes;
    Features x = {.layout = &(Layout){.width = 5000}, .rows = 5000};
    assert_fails(axes_plan(&x, 5000, &bytes, &err), ERR_INVALID, "a count of at most 512");
}
