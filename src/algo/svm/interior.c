/* Mehrotra's predictor-corrector method (1992). Each coefficient is split into a positive and a
 * negative part, b = sum of sign * a, of which a classifier has only one. With theta the weights
 * and the intercept, x a point with a 1 appended, and E the identity without the intercept's entry,
 * the optimum has
 *
 *     E theta = sum of sign a x,
 *     margin = sign (x . theta - t) + epsilon = z - u,
 *     a z = 0  and  (bound - a) u = 0,   where  a, bound - a, z, u >= 0.
 *
 * Newton's method aims both products at a value mu that falls to 0. Eliminating a, z and u leaves
 * equations in theta alone, whose matrix is E + sum of d x x', for d = 1 / (z / a + u / (bound -
 * a)).
 *
 * The weights are unknowns in their own right. Were they summed from the coefficients, large
 * columns would magnify the coefficients' rounding. */
#include "interior.h"

#include "fitd/math/blas.h"
#include "fitd/math/outer_products.h"

#include <float.h>

enum { MAX_WIDTH = 2047, MAX_STEPS = 200, USUAL_STEPS = 40, CHECK_EVERY = 256 };

/* A step goes this much of the way to the nearest bound. */
static const double STEP_FRACTION = 0.99;

/* The duality gap, as a fraction of the objective, must fall to GAP_FACTOR tolerance^2. */
static const double GAP_FACTOR = 1e-3, MIN_GAP = 1e-12, MAX_GAP = 1e-6;

/* Collinear columns leave the matrix singular to rounding. Damping grows until it factors. */
static const double MIN_DAMPING = 1e-15, MAX_DAMPING = 1e-6;

/* `room` is bound - a. It is kept apart, so that it stays accurate near 0. */
typedef struct {
    double a, room, z, u;
} PartValues;

typedef struct {
    uint32_t variable, point;
    double sign, margin;
    double d, shortfall; /* a changes by d (shortfall - sign x . the change in theta) */
    PartValues now, step;
} CoefficientPart;

typedef struct {
    const Dual *dual;
    const Points *points;
    Progress progress;
    CoefficientPart *parts;
    size_t n_parts, order;
    double goal, objective;
    double *theta, *step;
    double *imbalance, *magnitudes; /* sum of sign a x - E theta, and the sum of its terms' sizes */
    double *matrix, *factor;
    double *row; /* scratch for a point */
} InteriorPoint;

bool interior_point_suits(size_t variables, size_t width)
{
    return width <= MIN(MAX_WIDTH, variables);
}

size_t interior_point_bytes(size_t variables, size_t width)
{
    return 2 * variables * sizeof(CoefficientPart) + 2 * (width + 1) * (width + 4) * sizeof(double);
}

static double decision_of(const InteriorPoint *solver, size_t point, const double *theta)
{
    return point_dot(solver->points, point, theta) + theta[solver->order - 1];
}

static void add_point(const InteriorPoint *solver, size_t point, double factor, double *sums)
{
    point_add(solver->points, point, factor, sums);
    sums[solver->order - 1] += factor;
}

static void add_magnitudes(const InteriorPoint *solver, size_t point, double a)
{
    const Points *points = solver->points;
    for (size_t j = 0; j < points->dense; j++)
        solver->magnitudes[j] += a * fabs(points->numbers[point * points->dense + j]);
    for (uint64_t e = points->starts[point]; e < points->starts[point + 1]; e++)
        solver->magnitudes[points->columns[e]] += a * fabs(points->values[e]);
    solver->magnitudes[points->width] += a;
}

/* Sets the margins, the imbalance and the objective. Returns the duality gap as a fraction of the
 * objective. An imbalance that rounding explains does not count. Nor does a negligible margin,
 * which a huge bound would magnify. */
static double measure(InteriorPoint *solver)
{
    const Dual *dual = solver->dual;
    size_t width = solver->order - 1;
    double objective = dense_kernels()->dot(solver->theta, solver->theta, width) / 2, gap = 0;
    for (size_t j = 0; j <= width; j++) {
        solver->imbalance[j] = j < width ? -solver->theta[j] : 0;
        solver->magnitudes[j] = 0;
    }
    for (CoefficientPart *part = solver->parts; part < solver->parts + solver->n_parts; part++) {
        double decision = decision_of(solver, part->point, solver->theta);
        part->margin = part->sign * (decision - dual->targets[part->variable]) + dual->epsilon;
        double margin = fabs(part->margin) < solver->goal ? 0 : part->margin;
        objective += (part->now.a + part->now.room) * MAX(-margin, 0);
        gap += MAX(part->now.a * margin, -part->now.room * margin);
        add_point(solver, part->point, part->sign * part->now.a, solver->imbalance);
        add_magnitudes(solver, part->point, part->now.a);
    }
    for (size_t j = 0; j <= width; j++) {
        double excess =
            fmax(fabs(solver->imbalance[j]) - 64 * DBL_EPSILON * solver->magnitudes[j], 0);
        gap += excess * (j < width ? excess / 2 : 1 + fabs(solver->theta[j]));
    }
    solver->objective = objective;
    return isfinite(objective) ? gap / objective : NAN;
}

/* Adds d x x' to the lower triangle. */
static void add_outer_product(const InteriorPoint *solver, size_t point, double d)
{
    const Points *points = solver->points;
    const double *numbers = points->numbers + point * points->dense;
    size_t order = solver->order, first = points->starts[point];
    size_t entries = points->starts[point + 1] - first;
    double root = sqrt(d), *values = solver->row + points->dense;
    for (size_t j = 0; j < points->dense; j++) {
        solver->row[j] = root * numbers[j];
        dense_kernels()->axpy(d * numbers[j], numbers, solver->matrix + j * order, j + 1);
    }
    for (size_t e = 0; e < entries; e++)
        values[e] = root * points->values[first + e];
    OuterRow row = {solver->row, points->dense, points->columns + first, values, entries};
    outer_kernels()->add_sparse(&row, solver->matrix, order);
    add_point(solver, point, d, solver->matrix + (order - 1) * order);
}

static bool factor_matrix(InteriorPoint *solver, bool *factored, Error *err)
{
    size_t order = solver->order;
    memset(solver->matrix, 0, order * order * sizeof *solver->matrix);
    for (size_t p = 0; p < solver->n_parts; p++) {
        if (p % CHECK_EVERY == 0)
            TRY(progress_check(solver->progress, err));
        CoefficientPart *part = &solver->parts[p];
        part->d = 1 / (part->now.z / part->now.a + part->now.u / part->now.room);
        add_outer_product(solver, part->point, part->d);
    }
    *factored = false;
    double damping = MIN_DAMPING;
    while (!*factored && damping < MAX_DAMPING) {
        TRY(progress_check(solver->progress, err));
        memcpy(solver->factor, solver->matrix, order * order * sizeof *solver->factor);
        for (size_t j = 0; j < order; j++)
            solver->factor[j * order + j] +=
                damping * solver->matrix[j * order + j] + (j + 1 < order);
        *factored =
            LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', (int)order, solver->factor, (int)order) == 0;
        damping *= 100;
    }
    return true;
}

/* Finds Newton's step towards `mu`, corrected for the second-order terms of the step that the parts
 * hold. Returns the longest multiple of it that stays within the bounds. */
static double find_step(InteriorPoint *solver, double mu)
{
    CoefficientPart *end = solver->parts + solver->n_parts;
    int order = (int)solver->order;
    memcpy(solver->step, solver->imbalance, solver->order * sizeof *solver->step);
    for (CoefficientPart *part = solver->parts; part < end; part++) {
        PartValues *step = &part->step;
        step->z = (mu - step->a * step->z) / part->now.a;
        step->u = (mu - step->room * step->u) / part->now.room;
        part->shortfall = step->z - step->u - part->margin;
        add_point(solver, part->point, part->sign * part->d * part->shortfall, solver->step);
    }
    cblas_dtrsv(CblasColMajor, CblasUpper, CblasTrans, CblasNonUnit, order, solver->factor, order,
                solver->step, 1);
    cblas_dtrsv(CblasColMajor, CblasUpper, CblasNoTrans, CblasNonUnit, order, solver->factor, order,
                solver->step, 1);

    double fastest_fall = 0;
    for (CoefficientPart *part = solver->parts; part < end; part++) {
        PartValues now = part->now, *step = &part->step;
        step->a = part->d *
                  (part->shortfall - part->sign * decision_of(solver, part->point, solver->step));
        step->room = -step->a;
        double a_fall = -step->a / now.a, room_fall = step->a / now.room;
        step->z += now.z * (a_fall - 1);
        step->u += now.u * (room_fall - 1);
        double z_fall = -step->z / now.z, u_fall = -step->u / now.u;
        fastest_fall = fmax(fastest_fall, fmax(MAX(a_fall, room_fall), MAX(z_fall, u_fall)));
    }
    return 1 / fastest_fall;
}

static PartValues values_after(const CoefficientPart *part, double length)
{
    PartValues now = part->now, step = part->step;
    return (PartValues){now.a + length * step.a, now.room + length * step.room,
                        now.z + length * step.z, now.u + length * step.u};
}

static double mu_after(const InteriorPoint *solver, double length)
{
    double sum = 0;
    for (size_t p = 0; p < solver->n_parts; p++) {
        PartValues values = values_after(&solver->parts[p], length);
        sum += values.a * values.z + values.room * values.u;
    }
    return sum / (2 * (double)solver->n_parts);
}

/* The further a step towards mu = 0 would get, the lower the real step aims. */
static void take_step(InteriorPoint *solver)
{
    double mu = mu_after(solver, 0), predicted = mu_after(solver, fmin(find_step(solver, 0), 1));
    double length = fmin(STEP_FRACTION * find_step(solver, mu * pow(predicted / mu, 3)), 1);
    dense_kernels()->axpy(length, solver->step, solver->theta, solver->order);
    for (CoefficientPart *part = solver->parts; part < solver->parts + solver->n_parts; part++) {
        part->now = values_after(part, length);
        part->step = (PartValues){0};
    }
}

static void add_part(InteriorPoint *solver, size_t variable, double sign, double bound)
{
    if (bound > 0)
        solver->parts[solver->n_parts++] =
            (CoefficientPart){(uint32_t)variable, solver->dual->rows.items[variable], sign,
                              .now = {bound / 2, bound / 2, 1, 1}};
}

static bool start(InteriorPoint *solver, Arena *arena, Error *err)
{
    const Dual *dual = solver->dual;
    size_t order = solver->order, n_parts = 0;
    for (size_t v = 0; v < dual->rows.count; v++)
        n_parts += (size_t)(dual->upper[v] > 0) + (dual->lower[v] < 0);
    TRY(ARENA_NEW(arena, solver->parts, n_parts, err));
    TRY(ARENA_NEW(arena, solver->theta, order, err) && ARENA_NEW(arena, solver->step, order, err));
    TRY(ARENA_NEW(arena, solver->imbalance, order, err));
    TRY(ARENA_NEW(arena, solver->magnitudes, order, err));
    TRY(ARENA_NEW(arena, solver->row, order, err));
    TRY(ARENA_NEW(arena, solver->matrix, order * order, err));
    TRY(ARENA_NEW(arena, solver->factor, order * order, err));
    for (size_t v = 0; v < dual->rows.count; v++) {
        add_part(solver, v, 1, dual->upper[v]);
        add_part(solver, v, -1, -dual->lower[v]);
    }
    return true;
}

/* No iterate ever reaches a bound, so a part that is clearly off the margin is put on its bound. */
static bool collect(const InteriorPoint *solver, Arena *arena, DualSolution *out, Error *err)
{
    const Dual *dual = solver->dual;
    size_t width = solver->order - 1;
    TRY(ARENA_NEW(arena, out->weights, width, err));
    memcpy(out->weights, solver->theta, width * sizeof *out->weights);
    for (size_t v = 0; v < dual->rows.count; v++) {
        out->coefficients[v] = 0;
        out->residuals[v] =
            dual->targets[v] - point_dot(solver->points, dual->rows.items[v], out->weights);
    }
    for (const CoefficientPart *part = solver->parts; part < solver->parts + solver->n_parts;
         part++) {
        size_t v = part->variable;
        if (fabs(part->margin) < dual->tolerance / 2)
            out->coefficients[v] += part->sign * part->now.a;
        else if (part->margin < 0)
            out->coefficients[v] += part->sign > 0 ? dual->upper[v] : dual->lower[v];
    }
    out->intercept = solver->theta[width];
    out->converged = true;
    return true;
}

bool interior_point(const Dual *dual, Progress progress, Arena *arena, DualSolution *solution,
                    Error *err)
{
    g_auto(Arena) scratch = {0};
    const Points *points = &dual->space->points;
    InteriorPoint solver = {dual, points, progress, .order = points->width + 1};
    solver.goal = fmin(fmax(GAP_FACTOR * dual->tolerance * dual->tolerance, MIN_GAP), MAX_GAP);
    TRY(start(&solver, &scratch, err));
    for (size_t steps = 0; steps < MAX_STEPS; steps++) {
        double gap = measure(&solver);
        if (gap <= solver.goal)
            return collect(&solver, arena, solution, err);
        /* What is left of the gap once mu is this small is rounding error, and will not go. */
        if (mu_after(&solver, 0) * (double)solver.n_parts <
            DBL_EPSILON * solver.goal * solver.objective)
            break;
        bool factored = false;
        TRY(progress_step(progress, steps, steps + USUAL_STEPS, err));
        TRY(!isfinite(gap) || factor_matrix(&solver, &factored, err));
        if (!factored)
            break;
        take_step(&solver);
    }
    return true;
}
