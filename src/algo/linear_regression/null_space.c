/* Handles dependent columns: it finds the solution of least norm, and the coefficients that the
 * data does not determine. */
#include "least_squares.h"

#include "fitd/math/rank_k.h"

enum { PROJECTION_ROUNDS = 3 };

/* Writes A = M N, where N holds the null vectors, with one row for each vector. Each row is divided
 * by its largest absolute entry, which is stored in `sizes`. */
static void scale_null_vectors(const NullSpace *null, const double *coefficient_scales,
                               size_t length, double *out, double *sizes)
{
    for (size_t k = 0; k < null->count; k++) {
        double *direction = out + k * length;
        for (size_t j = 0; j < length; j++) {
            direction[j] = coefficient_scales[j] * null->vectors[k * length + j];
            sizes[k] = fmax(sizes[k], fabs(direction[j]));
        }
        for (size_t j = 0; j < length && sizes[k] > 0; j++)
            direction[j] /= sizes[k];
    }
}

static void scale_to_unit(const double *values, size_t count, double *out)
{
    double largest = 0;
    for (size_t j = 0; j < count; j++)
        largest = fmax(largest, values[j]);
    for (size_t j = 0; j < count; j++)
        out[j] = values[j] * power_of_two_scale(largest);
}

/* Sets v -= N t, where A'A t = A'M v. Unlike Householder reflections, the normal equations never
 * mix null vectors that share no column, however different their units. Repeating the step a few
 * times recovers the digits that the normal equations lose. */
bool minimise_norm(const LeastSquares *problem, const NullSpace *null, Wide *weights, Error *err)
{
    if (null->count == 0)
        return true;
    g_auto(Arena) arena = {0};
    size_t length = problem->unknowns, count = null->count;
    double *coefficient_scales, *directions, *sizes, *gram, *coefficients, *steps;
    TRY(ARENA_NEW(&arena, coefficient_scales, length, err) &&
        ARENA_NEW(&arena, coefficients, length, err));
    TRY(ARENA_NEW(&arena, sizes, count, err) && ARENA_NEW(&arena, steps, count, err));
    TRY(ARENA_NEW(&arena, directions, count * length, err));
    TRY(ARENA_NEW(&arena, gram, count * count, err));

    TriangularFactor factor;
    scale_to_unit(problem->coefficient_scales, length, coefficient_scales);
    scale_null_vectors(null, coefficient_scales, length, directions, sizes);
    rank_kernels()->update(&(RankUpdate){.a = directions,
                                         .b = directions,
                                         .length = length,
                                         .stride = length,
                                         .last = count,
                                         .c = gram,
                                         .c_stride = count});
    TRY(factor_gram(gram, count, count, NULL, 1e-13, &arena, &factor, err));

    for (size_t round = 0; round < PROJECTION_ROUNDS; round++) {
        for (size_t j = 0; j < length; j++)
            coefficients[j] = coefficient_scales[j] * weights[j].high;
        for (size_t k = 0; k < count; k++)
            steps[k] = dense_kernels()->dot(directions + k * length, coefficients, length);
        factor_solve(&factor, steps);
        for (size_t k = 0; k < count; k++) {
            Wide step = {sizes[k] > 0 ? -steps[k] / sizes[k] : 0, 0};
            for (size_t j = 0; j < length; j++)
                weights[j] = wide_add(weights[j], wide_times(step, null->vectors[k * length + j]));
        }
    }
    return true;
}

static bool moves_intercept(const LeastSquares *problem, const double *vector)
{
    double sum = 0, size = 0;
    for (size_t j = 0; j < problem->unknowns; j++) {
        double term = vector[j] * intercept_per_weight(problem, j);
        sum += term;
        size += fabs(term);
    }
    return fabs(sum) > 1e-12 * size;
}

bool is_identified(const LeastSquares *problem, const NullSpace *null, size_t column)
{
    bool intercept = column == design_ones(&problem->design);
    for (size_t k = 0; k < null->count; k++) {
        const double *vector = null->vectors + k * problem->unknowns;
        if (intercept ? moves_intercept(problem, vector) : vector[column] != 0)
            return false;
    }
    return true;
}

void warn_if_collinear(const LeastSquares *problem, const NullSpace *null)
{
    if (null->count == null->n_one_hot)
        return;
    const Layout *layout = problem->design.x.layout;
    NullSpace unexpected = {.count = null->count - null->n_one_hot,
                            .vectors = null->vectors + null->n_one_hot * problem->unknowns};
    g_autoptr(GPtrArray) sources = g_ptr_array_new();
    for (size_t j = 0; j < layout->width; j++) {
        const char *source = layout->sources.items[layout->source_of[j]];
        if (!is_identified(problem, &unexpected, j) && !g_ptr_array_find(sources, source, NULL))
            g_ptr_array_add(sources, (void *)source);
    }
    g_autofree char *names = names_join((Names){(const char *const *)sources->pdata, sources->len});
    warn(problem->warnings, "collinear",
         "some columns are collinear (%s): many sets of coefficients fit equally well, and these "
         "are the smallest; leave out a redundant column, add rows or set alpha",
         names);
}
