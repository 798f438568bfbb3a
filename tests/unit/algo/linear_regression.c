#include "fitd/base/bundle.h"
#include "fitd/math/blas.h"
#include "fitd/math/rng.h"
#include "support/fitting.h"
#include "support/mixed_features.h"

extern const Algorithm linear_regression_algorithm;

static Model *regress(const Table *table, const char *more)
{
    return fit(table, test_format("{'algorithm':'linear_regression','target':'y',"
                                  "'validation':'none'%s}",
                                  more));
}

static double detail(const Model *model, const char *path)
{
    return number_at(document_of(model), test_format("details.%s", path));
}

static bool is_null(const Model *model, const char *path)
{
    return cJSON_IsNull(json_at(document_of(model), test_format("details.%s", path)));
}

static const char *collinear_warning(const Model *model)
{
    return warning_in(document_of(model), "collinear");
}

static void assert_relative(double actual, double expected, double tolerance)
{
    assert_near(actual, expected, tolerance * fabs(expected));
}

/* The ridge or least-norm coefficients, by LAPACK's SVD of the explicit matrix. */
static double *svd_coefficients(MixedFeatures data, const double *y, double alpha, bool centred)
{
    size_t rows = data.x.rows, width = data.x.layout->width, max_rank = MIN(rows, width);
    double *a = test_doubles(rows * width), *singular = test_doubles(max_rank);
    double *u = test_doubles(rows * max_rank), *vt = test_doubles(max_rank * width);
    for (size_t j = 0; j < width; j++) {
        double mean = 0;
        for (size_t r = 0; r < rows && centred; r++)
            mean += data.dense[r * width + j] / (double)rows;
        for (size_t r = 0; r < rows; r++)
            a[r * width + j] = data.dense[r * width + j] - mean;
    }
    ck_assert_int_eq(LAPACKE_dgesdd(LAPACK_ROW_MAJOR, 'S', (int)rows, (int)width, a, (int)width,
                                    singular, u, (int)max_rank, vt, (int)width),
                     0);
    double *coefficients = test_doubles(width);
    for (size_t k = 0; k < max_rank && singular[k] > 1e-10 * singular[0]; k++) {
        double along = cblas_ddot((int)rows, u + k, (int)max_rank, y, 1);
        cblas_daxpy((int)width, along * singular[k] / (singular[k] * singular[k] + alpha),
                    vt + k * width, 1, coefficients, 1);
    }
    return coefficients;
}

static const struct {
    size_t rows, numbers, categories, words;
} shapes[] = {{200, 5, 0, 0}, {9000, 9, 3, 0}, {60, 0, 2, 0},  {80, 2, 1, 60},
              {6, 15, 1, 0},  {40, 600, 0, 0}, {70, 3, 2, 900}};
static const double alphas[] = {0, 1e-13, 2.5};

TEST_EACH(every_solver_agrees_with_the_svd, G_N_ELEMENTS(shapes) * G_N_ELEMENTS(alphas) * 2)
{
    Error err;
    bool centred = _i % 2;
    double alpha = alphas[_i / 2 % 3];
    size_t rows = shapes[_i / 6].rows;
    MixedFeatures data = mixed_features(rows, shapes[_i / 6].numbers, shapes[_i / 6].categories,
                                        shapes[_i / 6].words);
    size_t width = data.x.layout->width;
    double *y = test_doubles(rows), *predicted = test_doubles(rows), mean_residual = 0;
    for (size_t r = 0; r < rows; r++)
        y[r] = 3 + data.dense[r * width] + sin((double)r);

    const Estimator *estimator = fit_features(
        &linear_regression_algorithm,
        test_format("{'alpha':%g,'fit_intercept':%s}", alpha, centred ? "true" : "false"), data.x,
        y);
    const double *expected = svd_coefficients(data, y, alpha, centred), *weights, *factors;
    double intercept;
    assert_ok(BUNDLE_GET(estimator->arrays, "weights", weights, width, &err));
    assert_ok(BUNDLE_GET(estimator->arrays, "factors", factors, data.x.layout->n_numbers, &err));
    assert_ok(bundle_number(estimator->arrays, "intercept", &intercept, &err));
    for (size_t j = 0; j < width; j++)
        assert_near(weights[j] * (j < data.x.layout->n_numbers ? factors[j] : 1), expected[j],
                    1e-9);

    for (size_t r = 0; r < rows; r++) {
        assert_ok(linear_regression_algorithm.predict(estimator, &data.x, (Rows){r, 1},
                                                      (Outputs){NULL, predicted + r}, &err));
        assert_near(predicted[r],
                    intercept + cblas_ddot((int)width, data.dense + r * width, 1, expected, 1),
                    1e-8);
        mean_residual += (y[r] - predicted[r]) / (double)rows;
    }
    assert_near(centred ? mean_residual : intercept, 0, 1e-12);
}

TEST(standard_errors_follow_the_textbook_formula)
{
    /* Sxx = 10, and the residuals' squares sum to 2.4 on 3 degrees of freedom. */
    const Table *table = table_from("x,y\n1,2\n2,4\n3,5\n4,4\n5,5\n");
    for (int scaled = 0; scaled < 2; scaled++) {
        Model *model = regress(table, scaled ? ",'scale':true" : "");
        assert_near(detail(model, "coefficients.x"), 0.6, 1e-15);
        assert_near(detail(model, "intercept"), 2.2, 1e-15);
        assert_near(detail(model, "standard_errors.x"), sqrt(0.08), 1e-15);
        assert_near(detail(model, "intercept_standard_error"), sqrt(0.88), 1e-15);
    }
    ck_assert(is_null(regress(table, ",'params':{'alpha':1}"), "standard_errors.x"));
    ck_assert(is_null(regress(table_from("x,y\n1,2\n2,5\n"), ""), "standard_errors.x"));
}

TEST(the_penalty_applies_in_scaled_units)
{
    /* Standardised, x has a sum of squares of 5, so alpha = 5 halves the slope. */
    Model *model =
        regress(table_from("x,y\n1,2\n2,4\n3,5\n4,4\n5,5\n"), ",'scale':true,'params':{'alpha':5}");
    assert_near(detail(model, "coefficients.x"), 0.3, 1e-15);
}

TEST_EACH(polynomials_are_recovered_however_ill_conditioned, 9)
{
    enum { ROWS = 21 };
    size_t degree = 3 + (size_t)_i;
    double *x = test_doubles(ROWS * degree), y[ROWS];
    for (size_t r = 0; r < ROWS; r++) {
        y[r] = 1;
        for (size_t j = 0; j < degree; j++)
            y[r] += x[r * degree + j] = pow((double)r, (double)j + 1);
    }
    Model *model = regress(table_from_matrix(x, ROWS, degree, y), "");
    assert_near(detail(model, "intercept"), 1, 1e-13);
    for (size_t j = 0; j < degree; j++)
        assert_near(detail(model, test_format("coefficients.x%zu", j)), 1, 1e-13);
    ck_assert_ptr_null(collinear_warning(model));
}

TEST(nearly_equal_columns_are_told_apart_on_any_thread_count)
{
    enum { ROWS = 20000 };
    Rng rng = rng_stream(4, 0);
    double *x = test_doubles(2 * (size_t)ROWS), *y = test_doubles(ROWS);
    for (size_t r = 0; r < ROWS; r++) {
        x[2 * r] = (double)rng_below(&rng, 100000000000);
        x[2 * r + 1] = x[2 * r] + (double)rng_below(&rng, 3);
        y[r] = 5 * x[2 * r + 1] - 3 * x[2 * r] + 0.5;
    }
    const Table *table = table_from_matrix(x, ROWS, 2, y);
    Model *model = regress(table, "");
    assert_near(detail(model, "coefficients.x0"), -3, 1e-12);
    assert_near(detail(model, "coefficients.x1"), 5, 1e-12);
    test_use_threads(1);
    ck_assert_str_eq(printed_at(document_of(regress(table, "")), "details"),
                     printed_at(document_of(model), "details"));
}

TEST(full_one_hot_columns_are_not_called_collinear)
{
    const char *csv = "x,shop,y\n1,a,3\n2,a,5.5\n3,a,7\n1,b,13\n2,b,15.5\n3,b,17\n";
    Model *model = regress(table_from(csv), "");
    ck_assert_ptr_null(collinear_warning(model));
    assert_near(detail(model, "coefficients.shop=a"), -5, 1e-14);
    assert_near(detail(model, "coefficients.shop=b"), 5, 1e-14);
    assert_near(detail(model, "standard_errors.x"), 1.0 / 6, 1e-15);
    ck_assert(is_null(model, "standard_errors.shop=a"));
    ck_assert(is_null(model, "intercept_standard_error"));
}

TEST(a_number_that_restates_a_category_is_collinear)
{
    const char *csv =
        "x,years,school,y\n1,9,a,3\n2,9,a,5\n4,12,b,7\n1,12,b,2\n2,16,c,1\n3,16,c,7\n";
    const char *warning = collinear_warning(regress(table_from(csv), ""));
    ck_assert_ptr_nonnull(warning);
    assert_contains(warning, "(years, school)");
}

TEST(huge_collinear_columns_split_their_weight_beside_an_ordinary_column)
{
    enum { ROWS = 50 };
    Rng rng = rng_stream(5, 0);
    double x[3 * ROWS], y[ROWS];
    for (size_t r = 0; r < ROWS; r++) {
        x[3 * r] = 1e12 * rng_normal(&rng);
        x[3 * r + 1] = 3 * x[3 * r];
        x[3 * r + 2] = rng_normal(&rng);
        y[r] = 1e-11 * x[3 * r] + x[3 * r + 2];
    }
    Model *model = regress(table_from_matrix(x, ROWS, 3, y), "");
    assert_relative(detail(model, "coefficients.x0"), 1e-12, 1e-12);
    assert_relative(detail(model, "coefficients.x1"), 3e-12, 1e-12);
    assert_relative(detail(model, "coefficients.x2"), 1, 1e-12);
    ck_assert(is_null(model, "standard_errors.x0") && !is_null(model, "standard_errors.x2"));
}

TEST(a_column_that_varies_only_by_rounding_has_no_effect)
{
    Model *model = regress(
        table_from("x,c,y\n1,0.3,2\n2,0.30000000000000004,4\n3,0.3,5\n4,0.3,4\n5,0.3,5\n"), "");
    assert_near(detail(model, "coefficients.c"), 0, 0);
    assert_near(detail(model, "coefficients.x"), 0.6, 1e-15);
}

TEST_EACH(extreme_magnitudes_neither_overflow_nor_vanish, 4)
{
    double x_unit = _i % 2 ? 1e300 : 1e-300, y_unit = _i / 2 ? 1e300 : 1e-300, x[3], y[3];
    for (size_t r = 0; r < 3; r++) {
        x[r] = x_unit * (double)r;
        y[r] = y_unit * (double)(2 * r + 1);
    }
    const Table *table = table_from_matrix(x, 3, 1, y);
    const Prediction *prediction = predict(regress(table, ""), table);
    for (size_t r = 0; r < 3; r++)
        assert_relative(prediction->outputs.values[r], y[r], 1e-14);
}

TEST(an_intercept_beyond_the_doubles_is_refused)
{
    Model *model;
    Error err;
    assert_fails(try_fit(table_from("x,y\n1000000000000,0\n1000000000001,1e300\n"),
                         "{'algorithm':'linear_regression','target':'y'}", (Progress){0}, &model,
                         &err),
                 ERR_INVALID, "rescale the target");
}

TEST(one_row_predicts_its_target)
{
    Model *model = regress(table_from("x,y\n3,7.5\n"), "");
    assert_near(predict(model, table_from("x\n100\n"))->outputs.values[0], 7.5, 0);
}
