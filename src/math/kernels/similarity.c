#include "fitd/math/similarity.h"

#include "simd.h"

/* A tile of dot products that fits in the registers, with room left for a column of the panel. */
enum { TILE_ROWS = 4, TILE_VECS = VEC_REGISTERS == 32 ? 4 : 2, TILE_POINTS = TILE_VECS * LANES };
enum { PANEL_VECS = PANEL_POINTS / LANES };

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

/* Norms that overflow give NaN here, and such points are far apart. */
static inline Vec gaussian(Vec dot, Vec norms, double gamma)
{
    Vec exponent = vec_fma(dot, vec_splat(2), -norms) * gamma;
    return vec_exp(vec_min(vec_max(exponent, vec_splat(-1000)), vec_splat(0)));
}

/* Turns a row of dot products into values of the kernel. */
SPECIALISED void finish_row(Kernel kernel, KernelKind kind, double own_norm, const double *norms,
                            double *row)
{
    UNROLLED
    for (size_t p = 0; p < PANEL_POINTS; p += LANES) {
        Vec dot = vec_load(row + p), shifted = dot * kernel.gamma + kernel.coef0;
        vec_store(row + p, kind == KERNEL_RBF
                               ? gaussian(dot, vec_load(norms + p) + own_norm, kernel.gamma)
                           : kind == KERNEL_POLY ? power(shifted, kernel.degree)
                                                 : hyperbolic_tangent(shifted));
    }
}

SPECIALISED void finish(Kernel kernel, KernelKind kind, const Points *points, Subset sources,
                        const double *panel, double *out, size_t stride)
{
    const double *norms = panel + points->width * PANEL_POINTS;
    for (size_t s = 0; s < sources.count; s++)
        finish_row(kernel, kind, points->norms[sources.items[s]], norms, out + s * stride);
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
        finish(*kernel, KERNEL_RBF, points, sources, panel, out, stride);
    else if (kernel->kind == KERNEL_POLY)
        finish(*kernel, KERNEL_POLY, points, sources, panel, out, stride);
    else if (kernel->kind == KERNEL_SIGMOID)
        finish(*kernel, KERNEL_SIGMOID, points, sources, panel, out, stride);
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
