#include "fitd/math/lbfgs.h"
#include "support/test.h"

static bool rosenbrock(void *context G_GNUC_UNUSED, const double *x, double *value,
                       double *gradient, Error *err G_GNUC_UNUSED)
{
    double off_valley = x[1] - x[0] * x[0];
    *value = 100 * off_valley * off_valley + (1 - x[0]) * (1 - x[0]);
    gradient[0] = -400 * x[0] * off_valley - 2 * (1 - x[0]);
    gradient[1] = 200 * off_valley;
    return true;
}

static const double curvatures[] = {1e-3, 1, 1e4};

/* A bowl around (1, 2, 3), whose floor is at the height that `context` points to. */
static bool bowl(void *context, const double *x, double *value, double *gradient,
                 Error *err G_GNUC_UNUSED)
{
    *value = *(const double *)context;
    for (int i = 0; i < 3; i++) {
        gradient[i] = curvatures[i] * (x[i] - i - 1);
        *value += gradient[i] * (x[i] - i - 1) / 2;
    }
    return true;
}

static void invert_bowl(void *context G_GNUC_UNUSED, double *vector)
{
    for (int i = 0; i < 3; i++)
        vector[i] /= curvatures[i];
}

/* Least at 0.01, and not a number below 0. */
static bool barrier(void *context G_GNUC_UNUSED, const double *x, double *value, double *gradient,
                    Error *err G_GNUC_UNUSED)
{
    *value = 100 * x[0] - log(x[0]);
    gradient[0] = 100 - 1 / x[0];
    return true;
}

/* Its gradient points the wrong way. */
static bool misleading(void *context G_GNUC_UNUSED, const double *x, double *value,
                       double *gradient, Error *err G_GNUC_UNUSED)
{
    *value = x[0];
    gradient[0] = -1;
    return true;
}

static size_t minimise(Lbfgs *search)
{
    Error err;
    size_t steps = 0;
    for (bool moved = true; moved && steps < 200 && lbfgs_find_direction(search) > 1e-24;
         steps += moved)
        assert_ok(lbfgs_line_search(search, &moved, &err));
    return steps;
}

static Lbfgs started(Objective objective, const double *point, size_t memory, Arena *arena)
{
    Error err;
    Lbfgs search;
    assert_ok(lbfgs_start(objective, point, memory, arena, &search, &err));
    return search;
}

TEST_EACH(follows_a_curved_valley_with_any_memory, 3)
{
    static const size_t memories[] = {1, 5, LBFGS_MAX_MEMORY};
    g_auto(Arena) arena = {0};
    Objective objective = {.size = 2, .evaluate = rosenbrock};
    Lbfgs search = started(objective, (double[]){-1.2, 1}, memories[_i], &arena);
    ck_assert_uint_lt(minimise(&search), 100);
    assert_near(search.point[0], 1, 1e-8);
    assert_near(search.point[1], 1, 1e-8);
}

TEST(takes_a_newton_step_given_the_inverse_hessian)
{
    g_auto(Arena) arena = {0};
    Objective objective = {3, &(double){0}, bowl, invert_bowl};
    Lbfgs search = started(objective, (double[3]){0}, 5, &arena);
    ck_assert_uint_eq(minimise(&search), 1);
    assert_near(search.value, 0, 1e-24);
}

TEST(goes_on_when_rounding_hides_the_fall)
{
    g_auto(Arena) arena = {0};
    Objective objective = {.size = 3, .context = &(double){1e15}, .evaluate = bowl};
    Lbfgs search = started(objective, (double[3]){0}, 5, &arena);
    minimise(&search);
    for (int i = 0; i < 3; i++)
        assert_near(search.point[i], i + 1, 1e-7);
}

TEST(backs_away_from_points_out_of_bounds)
{
    g_auto(Arena) arena = {0};
    Lbfgs search = started((Objective){.size = 1, .evaluate = barrier}, (double[]){5}, 5, &arena);
    minimise(&search);
    assert_near(search.point[0], 0.01, 1e-12);
}

TEST(stays_where_it_is_if_no_step_helps)
{
    g_auto(Arena) arena = {0};
    Objective objective = {.size = 1, .evaluate = misleading};
    Lbfgs search = started(objective, (double[]){3}, 5, &arena);
    ck_assert_uint_eq(minimise(&search), 0);
    assert_near(search.point[0], 3, 0);
}

TEST(takes_only_an_offer_that_is_better)
{
    Error err;
    g_auto(Arena) arena = {0};
    Lbfgs search = started((Objective){.size = 1, .evaluate = barrier}, (double[]){5}, 5, &arena);
    assert_ok(lbfgs_try_point(&search, (double[]){6}, &err));
    assert_ok(lbfgs_try_point(&search, (double[]){-1}, &err));
    assert_near(search.point[0], 5, 0);
    assert_ok(lbfgs_try_point(&search, (double[]){1}, &err));
    assert_near(search.value, 100, 0);
    assert_near(search.gradient[0], 99, 0);
}
