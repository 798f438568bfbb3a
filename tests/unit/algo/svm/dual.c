/* The solver against the conditions for the optimum, with the kernel worked out afresh. */
#include "algo/svm/decompose.h"
#include "algo/svm/interior.h"
#include "algo/svm/machine.h"
#include "fitd/math/rng.h"
#include "support/mixed_features.h"
#include "support/test.h"

typedef struct {
    Arena arena;
    MixedFeatures data;
    KernelSpace space;
    Dual dual;
} Fixture;

static void fixture_free(void *fixture)
{
    arena_clear(&((Fixture *)fixture)->arena);
    g_free(fixture);
}

/* A noisy curve to regress on, or its sign with the second class weighing double. */
static Fixture *make_problem(size_t rows, KernelKind kind, bool regression)
{
    Fixture *f = test_keep(g_new0(Fixture, 1), fixture_free);
    KernelParams params = {kind, {.word = GAMMA_SCALE, .number = NAN}, 3, 0.5};
    Rng rng = rng_stream(rows, 0);
    Error err;
    uint32_t *sorted;
    f->data = mixed_features(rows, 3, 1, 4);
    f->dual = (Dual){.space = &f->space, .epsilon = 0.2, .tolerance = 1e-4};
    assert_ok(kernel_space_of(&f->data.x, NULL, &params, &f->arena, &f->space, &err));
    assert_ok(ARENA_NEW(&f->arena, sorted, rows, &err));

    double *targets = test_doubles(rows);
    size_t n_first = 0, n_second = 0;
    for (uint32_t row = 0; row < rows; row++) {
        const double *x = f->data.dense + row * f->data.x.layout->width;
        targets[row] = sin(x[0]) + x[3] - 0.3 + 0.3 * rng_normal(&rng);
        sorted[targets[row] < 0 ? n_first++ : rows - ++n_second] = row;
    }
    assert_ok(regression ? dual_for_regression(&f->dual, (ClassRows){{sorted, rows}, 0.7}, targets,
                                               (Affine){.factor = 1}, &f->arena, &err)
                         : dual_for_classes(&f->dual, (ClassRows){{sorted, n_first}, 0.7},
                                            (ClassRows){{sorted + n_first, n_second}, 1.4},
                                            &f->arena, &err));
    return f;
}

static DualSolution solved(Fixture *f)
{
    DualSolution solution = {0};
    Error err;
    assert_ok(dual_solve(&f->dual, (Progress){0}, &f->arena, &solution, &err));
    return solution;
}

/* K b + intercept, at every variable. */
static const double *fitted_values(const Fixture *f, DualSolution solution)
{
    const Points *points = &f->space.points;
    Subset rows = f->dual.rows;
    double *panel = test_doubles(panel_doubles(points->width)), *fitted = test_doubles(rows.count);
    double *block = test_doubles(rows.count * PANEL_POINTS);
    for (size_t first = 0; first < rows.count; first += PANEL_POINTS) {
        Subset members = subset_chunk(rows, PANEL_POINTS, first / PANEL_POINTS);
        panel_fill(points, members, panel);
        similarity_kernels()->block(&f->space.kernel, points, rows, panel, block, PANEL_POINTS);
        panel_clear(points, members, panel);
        for (size_t m = 0; m < members.count; m++) {
            fitted[first + m] = solution.intercept;
            for (size_t v = 0; v < rows.count; v++)
                fitted[first + m] += solution.coefficients[v] * block[v * PANEL_POINTS + m];
        }
    }
    return fitted;
}

static void assert_optimal(Fixture *f)
{
    const Dual *dual = &f->dual;
    DualSolution solution = solved(f);
    const double *fitted = fitted_values(f, solution);
    double sum = 0, size = 0, epsilon = dual->epsilon;
    size_t support = 0;
    for (size_t v = 0; v < dual->rows.count; v++) {
        double b = solution.coefficients[v], error = dual->targets[v] - fitted[v];
        double min_error = b == dual->lower[v] ? -INFINITY : b > 0 ? epsilon : -epsilon;
        double max_error = b == dual->upper[v] ? INFINITY : b < 0 ? -epsilon : epsilon;
        assert_near(b, CLAMP(b, dual->lower[v], dual->upper[v]), 0);
        assert_near(error, CLAMP(error, min_error, max_error), dual->tolerance);
        sum += b;
        size += fabs(b);
        support += b != 0;
    }
    assert_near(sum / size, 0, 1e-13);
    ck_assert(solution.converged && support > 10 && support < dual->rows.count);
}

/* Each kernel and task, within one working set and beyond it. */
TEST_EACH(the_solution_meets_the_kkt_conditions, 16)
{
    assert_optimal(make_problem(_i / 8 ? 1500 : 90, _i % 4, _i / 4 % 2));
}

TEST_EACH(an_ill_conditioned_problem_converges, 2)
{
    Fixture *f = make_problem(200, KERNEL_LINEAR, _i);
    for (size_t v = 0; v < 200; v++) {
        f->dual.lower[v] *= 1e7;
        f->dual.upper[v] *= 1e7;
    }
    assert_optimal(f);
}

/* Every third variable is held out. */
TEST_EACH(the_interior_point_is_the_optimum_that_decomposition_finds, 2)
{
    enum { ROWS = 300 };
    Fixture *f = make_problem(ROWS, KERNEL_LINEAR, _i);
    f->dual.tolerance = 1e-6;
    for (size_t v = 0; v < ROWS; v += 3)
        f->dual.lower[v] = f->dual.upper[v] = 0;
    DualSolution expected = solved(f);
    DualSolution solution = {.coefficients = test_doubles(ROWS), .residuals = test_doubles(ROWS)};
    Error err;
    assert_ok(interior_point(&f->dual, (Progress){0}, &f->arena, &solution, &err));
    ck_assert(solution.converged);
    for (size_t v = 0; v < ROWS; v++) {
        assert_near(solution.residuals[v] - solution.intercept,
                    expected.residuals[v] - expected.intercept, 1e-4);
        assert_near(solution.coefficients[v], expected.coefficients[v], 1e-2);
    }
}

/* Returns the work that is left. */
static double decompose_short_of(double tolerance, double work_left)
{
    Fixture *f = make_problem(90, KERNEL_RBF, true);
    DualSolution solution = {.coefficients = test_doubles(90), .residuals = test_doubles(90)};
    Error err;
    f->dual.tolerance = tolerance;
    assert_ok(decompose(&f->dual, (Progress){0}, &work_left, &solution, &err));
    ck_assert(!solution.converged);
    return work_left;
}

TEST(the_solver_ends_when_the_work_or_the_precision_runs_out)
{
    assert_near(decompose_short_of(1e-9, 1), -5e4, 5e4);
    ck_assert_double_gt(decompose_short_of(1e-300, 1e8), 9e7);
}

TEST(the_cache_and_the_threads_change_no_bit)
{
    enum { ROWS = 1500 };
    static const size_t cached_rows[] = {1, 300, ROWS};
    Fixture *f = make_problem(ROWS, KERNEL_RBF, true);
    DualSolution expected = solved(f);
    for (size_t i = 0; i < G_N_ELEMENTS(cached_rows); i++) {
        test_use_threads(1 + i);
        f->dual.cache_bytes = cached_rows[i] * round_up_to_panels(ROWS) * sizeof(double);
        DualSolution solution = solved(f);
        ck_assert_mem_eq(solution.coefficients, expected.coefficients, ROWS * sizeof(double));
        ck_assert_mem_eq(solution.residuals, expected.residuals, ROWS * sizeof(double));
    }
}

TEST_EACH(a_variable_held_at_zero_still_gets_its_decision, 2)
{
    Fixture *f = make_problem(700, _i ? KERNEL_RBF : KERNEL_LINEAR, false);
    for (size_t v = 0; v < 700; v += 2)
        f->dual.lower[v] = f->dual.upper[v] = 0;
    DualSolution solution = solved(f);
    const double *fitted = fitted_values(f, solution);
    for (size_t v = 0; v < 700; v += 2) {
        assert_near(solution.coefficients[v], 0, 0);
        assert_near(f->dual.targets[v] - solution.residuals[v] + solution.intercept, fitted[v],
                    1e-9);
    }
}

TEST(the_sigmoid_recovers_the_curve_behind_the_labels)
{
    enum { COUNT = 20000 };
    double *decisions = test_doubles(COUNT), *signs = test_doubles(COUNT);
    Rng rng = rng_stream(1, 0);
    for (size_t i = 0; i < COUNT; i++) {
        decisions[i] = rng_normal(&rng);
        signs[i] = rng_uniform(&rng) < 1 / (1 + exp(0.5 - 2 * decisions[i])) ? 1 : -1;
    }
    Sigmoid sigmoid = sigmoid_fit(decisions, signs, NULL, COUNT);
    assert_near(sigmoid.slope, 2, 0.1);
    assert_near(sigmoid.offset, -0.5, 0.06);

    sigmoid = sigmoid_fit((double[]){1, 1, -1}, (double[]){-1, -1, 1}, NULL, 3);
    assert_near(sigmoid_at(sigmoid, 5), 0.4, 1e-15);
}

TEST(coupling_recovers_probabilities_that_agree)
{
    const double truth[] = {0.1, 0.45, 0.05, 0.4};
    double second_probabilities[6], scratch[16], coupled[4];
    for (size_t i = 0, pair = 0; i < 4; i++)
        for (size_t j = i + 1; j < 4; j++)
            second_probabilities[pair++] = truth[j] / (truth[i] + truth[j]);
    couple_pairs(second_probabilities, 4, scratch, coupled);
    for (size_t i = 0; i < 4; i++)
        assert_near(coupled[i], truth[i], 1e-14);
}

TEST(a_whole_weight_equals_copies_in_the_sigmoid)
{
    Sigmoid weighted =
        sigmoid_fit((double[]){-1, 0.5, 0, 2}, (double[]){-1, -1, 1, 1}, (double[]){3, 1, 2, 1}, 4);
    Sigmoid copies = sigmoid_fit((double[]){-1, -1, -1, 0.5, 0, 0, 2},
                                 (double[]){-1, -1, -1, -1, 1, 1, 1}, NULL, 7);
    ck_assert(copies.slope > 0);
    assert_near(weighted.slope, copies.slope, 1e-9);
    assert_near(weighted.offset, copies.offset, 1e-9);
}
