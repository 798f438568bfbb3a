/* Exact kernel PCA solves
 *
 *     Kc v = eigenvalue v,   where  Kc[i][j] = K[i][j] - mean[i] - mean[j] + grand mean,
 *
 * and an axis has the coefficients v / sqrt(eigenvalue). The matrix is computed in strips of
 * columns, each one panel wide. The strips that fit in memory are cached, and the others are
 * computed again for each product. The result has the same bits either way. */
#include "spectrum.h"

#include "fitd/algo/centring.h"
#include "fitd/base/budget.h"
#include "fitd/base/pool.h"
#include "fitd/math/eigen.h"

#include <float.h>

/* The cached strips take at most MAX_CACHE_BYTES, and at most the memory budget over
 * CACHE_BUDGET_DIVISOR. */
enum { MAX_CACHE_BYTES = 256 << 20, CACHE_BUDGET_DIVISOR = 8 };

/* This many rows of a strip stay in the first-level cache. */
enum { BATCH = 64 };

typedef struct {
    const KernelSpace *space;
    Subset members;
    Progress progress;
    size_t strips, cached;
    double *memory; /* the cached strips, then a scratch strip for each lane */
    double *panels; /* one for each lane */
    double *means, grand_mean;
    bool centred; /* whether the cached strips have been centred yet */

    /* The arguments of the product that is being computed. */
    const double *vectors;
    double *products;
    size_t count;
} CentredKernelMatrix;

static size_t cached_strips(size_t order)
{
    size_t allowed = MIN(MAX_CACHE_BYTES, budget_unreserved() / CACHE_BUDGET_DIVISOR);
    return MIN(chunks_of(order, PANEL_POINTS), allowed / (order * PANEL_POINTS * sizeof(double)));
}

/* Lanczos pays once its basis is well short of the whole space. */
static bool suits_lanczos(size_t order, size_t count)
{
    return order > 200 + 6 * count;
}

size_t spectrum_bytes(size_t count, size_t members, size_t width)
{
    size_t lanes = parallel_lanes(), strips = cached_strips(members) + lanes;
    size_t doubles = (strips * PANEL_POINTS + count + 2) * members + lanes * panel_doubles(width);
    return doubles * sizeof(double) +
           (suits_lanczos(members, count)
                ? eigen_lanczos_bytes(members, count)
                : eigen_bytes(members) + members * members * sizeof(double));
}

static double *strip_buffer(const CentredKernelMatrix *matrix, size_t index, size_t lane)
{
    size_t slot = index < matrix->cached ? index : matrix->cached + lane;
    return matrix->memory + slot * matrix->members.count * PANEL_POINTS;
}

static void make_strip(const CentredKernelMatrix *matrix, size_t index, size_t lane, double *strip)
{
    const KernelSpace *space = matrix->space;
    double *panel = matrix->panels + lane * panel_doubles(space->points.width);
    Subset across = subset_chunk(matrix->members, PANEL_POINTS, index);
    panel_fill(&space->points, across, panel);
    for (size_t b = 0; b < chunks_of(matrix->members.count, BATCH); b++)
        similarity_kernels()->block(&space->kernel, &space->points,
                                    subset_chunk(matrix->members, BATCH, b), panel,
                                    strip + b * BATCH * PANEL_POINTS, PANEL_POINTS);
    panel_clear(&space->points, across, panel);
}

static bool average_strip(void *context, size_t index, size_t lane, Error *err)
{
    const CentredKernelMatrix *matrix = context;
    size_t order = matrix->members.count;
    double *strip = strip_buffer(matrix, index, lane), sums[PANEL_POINTS] = {0};
    make_strip(matrix, index, lane, strip);

    /* The values are measured from the first row, so that what they have in common adds no rounding
     * error. */
    for (size_t row = 0; row < order; row++)
        for (size_t p = 0; p < PANEL_POINTS; p++)
            sums[p] += strip[row * PANEL_POINTS + p] - strip[p];
    for (size_t p = 0; p < PANEL_POINTS; p++)
        matrix->means[index * PANEL_POINTS + p] = strip[p] + sums[p] / (double)order;
    return progress_check(matrix->progress, err);
}

static const double *centred_strip(const CentredKernelMatrix *matrix, size_t index, size_t lane)
{
    double *strip = strip_buffer(matrix, index, lane), across[PANEL_POINTS];
    if (index >= matrix->cached)
        make_strip(matrix, index, lane, strip);
    else if (matrix->centred)
        return strip;
    memcpy(across, matrix->means + index * PANEL_POINTS, sizeof across);
    for (size_t row = 0; row < matrix->members.count; row++) {
        double row_mean = matrix->means[row], grand = matrix->grand_mean;
        for (size_t p = 0; p < PANEL_POINTS; p++)
            strip[row * PANEL_POINTS + p] -= (row_mean + across[p]) - grand;
    }
    return strip;
}

static bool multiply_strip(void *context, size_t index, size_t lane, Error *err)
{
    const CentredKernelMatrix *matrix = context;
    size_t order = matrix->members.count;
    const double *strip = centred_strip(matrix, index, lane);
    Rows columns = rows_chunk(order, PANEL_POINTS, index);
    for (size_t first = 0; first < order; first += BATCH)
        dense_kernels()->product(&(MatrixProduct){
            .m = matrix->count,
            .n = columns.count,
            .k = MIN(BATCH, order - first),
            .a = matrix->vectors + first,
            .a_row_stride = order,
            .a_column_stride = 1,
            .b = strip + first * PANEL_POINTS,
            .b_stride = PANEL_POINTS,
            .c = matrix->products + columns.first,
            .c_stride = order,
            .upcoming = strip + MIN(first + BATCH, order - MIN(order, BATCH)) * PANEL_POINTS});
    return progress_check(matrix->progress, err);
}

static bool multiply(void *context, const double *vectors, size_t count, double *products,
                     Error *err)
{
    CentredKernelMatrix *matrix = context;
    matrix->vectors = vectors;
    matrix->products = memset(products, 0, count * matrix->members.count * sizeof *products);
    matrix->count = count;
    TRY(parallel_for(matrix->strips, multiply_strip, matrix, err));
    matrix->centred = true;
    return true;
}

static bool solve_dense(const CentredKernelMatrix *matrix, Eigenpairs out, Error *err)
{
    g_auto(Arena) arena = {0};
    double *dense;
    TRY(ARENA_NEW(&arena, dense, out.order * out.order, err));
    for (size_t index = 0; index < matrix->strips; index++) {
        const double *strip = centred_strip(matrix, index, 0);
        Rows columns = rows_chunk(out.order, PANEL_POINTS, index);
        for (size_t row = 0; row < out.order; row++)
            memcpy(dense + row * out.order + columns.first, strip + row * PANEL_POINTS,
                   columns.count * sizeof *dense);
    }
    return eigen_symmetric(dense, out, err);
}

/* Turns eigenvectors into coefficients. An eigenvalue that is negative, as an indefinite kernel's
 * may be, or within the rounding of the matrix, has no axis. */
static void make_axes(const CentredKernelMatrix *matrix, Spectrum *spectrum)
{
    size_t order = matrix->members.count;
    double noise = 8 * DBL_EPSILON * (double)order * matrix->space->bound;
    for (size_t k = 0; k < spectrum->count; k++) {
        double *axis = spectrum->coefficients + k * order, value = spectrum->eigenvalues[k];
        if (value <= fmax(noise, DBL_MIN)) {
            spectrum->eigenvalues[k] = 0;
            memset(axis, 0, order * sizeof *axis);
            continue;
        }
        /* With coefficients that sum to 0, a new row's kernel values need no centring. */
        centre(axis, order);
        double factor = sign_of_largest(axis, order, TIED_PROJECTIONS) / sqrt(value);
        for (size_t m = 0; m < order; m++)
            axis[m] *= factor;
        spectrum->intercepts[k] = -dense_kernels()->dot(axis, matrix->means, order);
    }
}

bool spectrum_new(size_t count, size_t members, Arena *arena, Spectrum *out, Error *err)
{
    *out = (Spectrum){.count = count, .converged = true};
    return ARENA_NEW(arena, out->eigenvalues, count, err) &&
           ARENA_NEW(arena, out->coefficients, count * members, err) &&
           ARENA_NEW(arena, out->intercepts, count, err);
}

bool spectrum_find(const KernelSpace *space, Subset members, uint64_t seed, Progress progress,
                   Spectrum *out, Error *err)
{
    g_auto(Arena) arena = {0};
    size_t order = members.count, lanes = parallel_lanes();
    CentredKernelMatrix matrix = {.space = space,
                                  .members = members,
                                  .progress = progress,
                                  .strips = chunks_of(order, PANEL_POINTS),
                                  .cached = cached_strips(order)};
    TRY(ARENA_NEW(&arena, matrix.memory, (matrix.cached + lanes) * order * PANEL_POINTS, err));
    TRY(ARENA_NEW(&arena, matrix.panels, lanes * panel_doubles(space->points.width), err));
    TRY(ARENA_NEW(&arena, matrix.means, round_up_to_panels(order), err));
    TRY(parallel_for(matrix.strips, average_strip, &matrix, err));
    matrix.grand_mean = moments_of(matrix.means, order).mean;

    Eigenpairs pairs = {out->count, order, out->eigenvalues, out->coefficients};
    TRY(suits_lanczos(order, out->count) ? eigen_lanczos((LinearOperator){multiply, &matrix}, seed,
                                                         progress, pairs, &out->converged, err)
                                         : solve_dense(&matrix, pairs, err));
    make_axes(&matrix, out);
    return true;
}
