/* The kernels of fitd/math/similarity.h. */
#include "fitd/math/similarity.h"

#include "simd.h"

#include <float.h>
#include <math.h>

/* A tile of dot products that fits in the registers, with room left for a column of the panel. */
enum { TILE_ROWS = 4, TILE_VECS = VEC_REGISTERS == 32 ? 4 : 2, TILE_POINTS = TILE_VECS * LANES };
enum { PANEL_VECS = PANEL_POINTS / LANES };

/* A tile of exponentials, each of which holds three registers. */
enum { EXP_ROWS = VEC_REGISTERS / 16, ROW_VECS = 4 };
enum { EXP_VECS = EXP_ROWS * ROW_VECS, EXP_POINTS = ROW_VECS * LANES };

typedef uint64_t Bits __attribute__((vector_size(sizeof(Vec))));

static double norm(const Points *points, size_t point)
{
    const double *numbers = points->numbers + point * points->dense;
    Vec sum = {0};
    for (size_t j = 0; j < points->dense; j++)
        sum = vec_fma(vec_splat(numbers[j]), vec_splat(numbers[j]), sum);
    for (uint64_t e = points->starts[point]; e < points->starts[point + 1]; e++)
        sum = vec_fma(vec_splat(points->values[e]), vec_splat(points->values[e]), sum);
    return sum[0];
}

SPECIALISED void add_column(double value, const double *column, Vec *sums)
{
    UNROLLED
    for (size_t v = 0; v < TILE_VECS; v++)
        sums[v] = vec_fma(vec_splat(value), vec_load(column + v * LANES), sums[v]);
}

SPECIALISED void dot_tile(const Points *points, const uint32_t *sources, size_t rows,
                          const double *panel, double *out, size_t stride)
{
    Vec sums[TILE_ROWS][TILE_VECS];
    const double *numbers[TILE_ROWS];
    UNROLLED
    for (size_t i = 0; i < rows; i++) {
        numbers[i] = points->numbers + sources[i] * points->dense;
        UNROLLED
        for (size_t v = 0; v < TILE_VECS; v++)
            sums[i][v] = vec_splat(0);
    }
    for (size_t j = 0; j < points->dense; j++) {
        UNROLLED
        for (size_t i = 0; i < rows; i++)
            add_column(numbers[i][j], panel + j * PANEL_POINTS, sums[i]);
    }
    UNROLLED
    for (size_t i = 0; i < rows; i++) {
        const uint64_t *starts = points->starts + sources[i];
        for (uint64_t e = starts[0]; e < starts[1]; e++)
            add_column(points->values[e], panel + (size_t)points->columns[e] * PANEL_POINTS,
                       sums[i]);
        UNROLLED
        for (size_t v = 0; v < TILE_VECS; v++)
            vec_store(out + i * stride + v * LANES, sums[i][v]);
    }
}

static inline Vec power(Vec base, unsigned degree)
{
    Vec result = vec_splat(1);
    for (; degree > 0; degree /= 2) {
        if (degree % 2)
            result *= base;
        base *= base;
    }
    return result;
}

/* Accurate to about 1e-16 of 1, which is all that a sum of kernel values can use. */
static inline Vec hyperbolic_tangent(Vec x)
{
    Vec decay = vec_exp(vec_abs(x) * -2), magnitude = (1 - decay) / (1 + decay);
    return vec_select(x < 0, -magnitude, magnitude);
}

/* Computes 2^x for x <= 0, as 2^n 2^f where n is the nearest integer. This is half the work of
 * an RBF kernel, so it omits vec_exp's range handling and evaluates several series together. The
 * smallest result, which NaN also gives, is 2^-600. That is negligible in any sum, but large
 * enough that no product with it is subnormal. */
SPECIALISED void exp2_negative(Vec *x, size_t count)
{
    enum { DEGREE = 12 };
    const double rounder = 0x1.8p52; /* adding it leaves n in the low bits */
    double taylor[DEGREE + 1] = {1};
    UNROLLED
    for (int k = 1; k <= DEGREE; k++)
        taylor[k] = taylor[k - 1] * M_LN2 / k;

    Vec fractions[EXP_VECS], shifted[EXP_VECS];
    UNROLLED
    for (size_t v = 0; v < count; v++) {
        Vec bounded = vec_min(vec_max(x[v], vec_splat(-600)), vec_splat(0));
        shifted[v] = bounded + rounder;
        fractions[v] = bounded - (shifted[v] - rounder);
        x[v] = vec_splat(taylor[DEGREE]);
    }
    UNROLLED
    for (int k = DEGREE - 1; k >= 0; k--) {
        UNROLLED
        for (size_t v = 0; v < count; v++)
            x[v] = vec_fma(x[v], fractions[v], vec_splat(taylor[k]));
    }
    UNROLLED
    for (size_t v = 0; v < count; v++)
        x[v] = (Vec)((Bits)x[v] + ((Bits)shifted[v] << 52));
}

/* Turns `rows` by EXP_POINTS dot products into values. Norms that overflow give NaN on the way,
 * and such points count as far apart. */
SPECIALISED void gaussian_tile(double rate, const Points *points, const uint32_t *sources,
                               size_t rows, const double *norms, double *out, size_t stride)
{
    Vec values[EXP_VECS];
    UNROLLED
    for (size_t v = 0; v < rows * ROW_VECS; v++) {
        size_t row = v / ROW_VECS, p = v % ROW_VECS * LANES;
        Vec dot = vec_load(out + row * stride + p);
        values[v] = (dot + dot - (vec_load(norms + p) + points->norms[sources[row]])) * rate;
    }
    exp2_negative(values, rows * ROW_VECS);
    UNROLLED
    for (size_t v = 0; v < rows * ROW_VECS; v++)
        vec_store(out + v / ROW_VECS * stride + v % ROW_VECS * LANES, values[v]);
}

static void finish_gaussian(double gamma, const Points *points, Subset sources, const double *norms,
                            double *out, size_t stride)
{
    double rate = gamma < DBL_MAX / 2 ? gamma * M_LOG2E : DBL_MAX;
    for (size_t p = 0; p < PANEL_POINTS; p += EXP_POINTS, norms += EXP_POINTS) {
        size_t s = 0;
        for (; s + EXP_ROWS <= sources.count; s += EXP_ROWS)
            gaussian_tile(rate, points, sources.items + s, EXP_ROWS, norms, out + s * stride + p,
                          stride);
        for (; s < sources.count; s++)
            gaussian_tile(rate, points, sources.items + s, 1, norms, out + s * stride + p, stride);
    }
}

/* For the kernels that are functions of gamma x.z + coef0. */
static void finish_row(Kernel kernel, double *row)
{
    UNROLLED
    for (size_t p = 0; p < PANEL_POINTS; p += LANES) {
        Vec shifted = vec_load(row + p) * kernel.gamma + kernel.coef0;
        vec_store(row + p, kernel.kind == KERNEL_POLY ? power(shifted, kernel.degree)
                                                      : hyperbolic_tangent(shifted));
    }
}

static void block(const Kernel *kernel, const Points *points, Subset sources, const double *panel,
                  double *out, size_t stride)
{
    for (size_t p = 0; p < PANEL_POINTS; p += TILE_POINTS) {
        size_t s = 0;
        for (; s + TILE_ROWS <= sources.count; s += TILE_ROWS)
            dot_tile(points, sources.items + s, TILE_ROWS, panel + p, out + s * stride + p, stride);
        for (; s < sources.count; s++)
            dot_tile(points, sources.items + s, 1, panel + p, out + s * stride + p, stride);
    }
    if (kernel->kind == KERNEL_RBF)
        finish_gaussian(kernel->gamma, points, sources, panel + points->width * PANEL_POINTS, out,
                        stride);
    else if (kernel->kind != KERNEL_LINEAR)
        for (size_t s = 0; s < sources.count; s++)
            finish_row(*kernel, out + s * stride);
}

static void combine(const double *const *rows, const double *factors, size_t count, double *sums)
{
    Vec totals[PANEL_VECS];
    UNROLLED
    for (size_t v = 0; v < PANEL_VECS; v++)
        totals[v] = vec_load(sums + v * LANES);
    for (size_t r = 0; r < count; r++) {
        UNROLLED
        for (size_t v = 0; v < PANEL_VECS; v++)
            totals[v] = vec_fma(vec_splat(factors[r]), vec_load(rows[r] + v * LANES), totals[v]);
    }
    UNROLLED
    for (size_t v = 0; v < PANEL_VECS; v++)
        vec_store(sums + v * LANES, totals[v]);
}

const SimilarityKernels KERNELS(similarity_kernels) = {
    .norm = norm,
    .block = block,
    .combine = combine,
};
