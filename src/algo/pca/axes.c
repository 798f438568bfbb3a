/* With C the centred features, the axes v solve
 *
 *     C'C v = eigenvalue v.
 *
 * The cheapest of three methods is used. PCA_COVARIANCE decomposes C'C. PCA_ROW_GRAM decomposes C
 * C', which is smaller when there are fewer rows than columns. PCA_MATRIX_FREE runs Lanczos on
 * products with C, for when C is sparse or both matrices are too large to store. */
#include "axes.h"

#include "fitd/algo/centring.h"
#include "fitd/algo/gram.h"
#include "fitd/algo/products.h"
#include "fitd/base/pool.h"
#include "fitd/math/blas.h"
#include "fitd/math/rank_k.h"

enum {
    SMALL_WIDTH = 256, /* up to this width, C'C is cheap however few the rows */
    QUICK_DENSE_ORDER = 1500,
    MAX_DENSE_ORDER = 4096,
    MAX_LANCZOS_AXES = 512,
    BLOCK_COLUMNS = 512,
    BAND_ROWS = 64,
};

typedef enum { PCA_COVARIANCE, PCA_ROW_GRAM, PCA_MATRIX_FREE } PcaMethod;

/* C = (X - means) D. In X, each number is scaled to a deviation near 1. The diagonal matrix D,
 * which is `column_scales`, restores the columns' relative sizes. */
typedef struct {
    Features x;
    double *column_scales;
    double *scores, *weighted; /* scratch for products with C */
    const Problem *problem;
} CentredFeatures;

static bool is_small_fraction(size_t count, size_t order)
{
    return count <= order / 32;
}

static bool suits_lanczos(size_t count, size_t order)
{
    return order > QUICK_DENSE_ORDER && is_small_fraction(count, order);
}

static PcaMethod method_for(const Features *x, size_t count)
{
    size_t width = x->layout->width, order = MIN(x->rows, width);
    bool mostly_sparse = width > QUICK_DENSE_ORDER && x->layout->n_numbers < width / 8;
    if (order > MAX_DENSE_ORDER || (mostly_sparse && is_small_fraction(count, order)))
        return PCA_MATRIX_FREE;
    return width <= MAX(x->rows, SMALL_WIDTH) ? PCA_COVARIANCE : PCA_ROW_GRAM;
}

static bool extends_scree(size_t count, size_t width)
{
    return count < MIN(width, SCREE_AXES) && width <= SMALL_WIDTH;
}

bool axes_plan(const Features *x, size_t count, size_t *bytes, Error *err)
{
    size_t rows = x->rows, width = x->layout->width, doubles = (count + 8) * width;
    switch (method_for(x, count)) {
    case PCA_COVARIANCE:
        doubles += (width + 1) * (width + 1);
        doubles += extends_scree(count, width) ? (width + 1) * width : 0;
        *bytes = gram_bytes(x);
        *bytes = MAX(*bytes, eigen_bytes(width));
        break;
    case PCA_ROW_GRAM:
        doubles += rows * (rank_k_stride(width) + rows + count);
        *bytes = eigen_bytes(rows);
        break;
    case PCA_MATRIX_FREE:
        if (count > MAX_LANCZOS_AXES)
            return fail(err, ERR_INVALID, "n_components",
                        "with more than %d rows and features, n_components must be a count of at "
                        "most %d",
                        MAX_DENSE_ORDER, MAX_LANCZOS_AXES);
        doubles += count * (rows + width);
        *bytes = eigen_lanczos_bytes(width, count) + features_multiply_bytes(x, count);
        break;
    }
    *bytes += doubles * sizeof(double);
    return true;
}

static bool choose_units(CentredFeatures *data, Arena *arena, double *unit, Error *err)
{
    const Layout *layout = data->x.layout;
    Affine *maps;
    TRY(ARENA_NEW(arena, maps, layout->n_numbers, err));
    TRY(ARENA_NEW(arena, data->column_scales, layout->width, err));
    double largest = 0;
    for (size_t j = 0; j < layout->width; j++) {
        data->column_scales[j] = 1;
        if (j < layout->n_numbers) {
            Moments moments = layout->moments[j];
            maps[j] = (Affine){moments.mean, moments.mean, power_of_two_scale(moments.deviation)};
            data->column_scales[j] =
                moments.deviation > 0 ? layout->scales[j].factor / maps[j].factor : 0;
        }
        largest = fmax(largest, data->column_scales[j]);
    }
    *unit = 1 / power_of_two_scale(largest);
    for (size_t j = 0; j < layout->width; j++)
        data->column_scales[j] /= *unit;
    data->x.scales = maps;
    return true;
}

static bool run_lanczos(LinearOperator matrix, const Problem *problem, Eigenpairs out, Error *err)
{
    bool converged;
    TRY(eigen_lanczos(matrix, problem->seed, problem->progress, out, &converged, err));
    eigen_drop_noise(out);
    if (!converged)
        warn(problem->warnings, "not_converged",
             "the components are approximate, as their variances are nearly equal to the next "
             "ones; another n_components may do better");
    return true;
}

/* Returns whether the smallest eigenvalue found may be mostly rounding error. The solvers are
 * accurate to a fraction of the largest eigenvalue, so this can happen when some columns are far
 * larger than others. */
static bool lost_in_rounding(const CentredFeatures *data, Eigenpairs pairs)
{
    /* Centred rows span one dimension fewer than their count, so an axis past those is 0. */
    size_t last = MIN(pairs.count, MAX(data->x.rows, 2) - 1) - 1;
    bool uneven = false;
    for (size_t j = 0; j < data->x.layout->width; j++)
        uneven |= data->column_scales[j] > 0 && data->column_scales[j] < 1e-3;
    return uneven && pairs.values[last] < 1e-7 * pairs.values[0];
}

/* Finds the leading eigenpairs of a matrix whose lower triangle is stored. */
static bool solve_stored(double *matrix, const CentredFeatures *data, Eigenpairs out, Error *err)
{
    if (suits_lanczos(out.count, out.order)) {
        StoredMatrix stored = {matrix, out.order};
        TRY(run_lanczos((LinearOperator){stored_matrix_apply, &stored}, data->problem, out, err));
        if (!lost_in_rounding(data, out))
            return true;
    }
    return eigen_semidefinite(matrix, out, err);
}

static bool find_by_covariance(const CentredFeatures *data, Axes *axes, Error *err)
{
    g_auto(Arena) arena = {0};
    DesignMatrix design = {.x = data->x};
    size_t width = data->x.layout->width, order = design_order(&design);
    double *gram, rows = (double)data->x.rows;
    TRY(ARENA_NEW(&arena, gram, order * order, err));
    TRY(gram_of(&design, progress_part(data->problem->progress, 0, 0.8), gram, err));

    /* The scatter matrix overwrites the start of the Gram matrix. For levels and words, the
     * difference is of whole numbers and so is exact. */
    const double *sums = gram + design_ones(&design) * order;
    for (size_t i = 0; i < width; i++) {
        for (size_t j = 0; j < width; j++)
            gram[i * width + j] = (rows * gram[i * order + j] - sums[i] * sums[j]) / rows *
                                  (data->column_scales[i] * data->column_scales[j]);
        axes->total += gram[i * width + i];
        axes->offsets[i] = sums[i] / rows;
    }
    if (extends_scree(axes->pairs.count, width)) {
        axes->n_scree = MIN(MIN(data->x.rows, width), SCREE_AXES);
        TRY(eigenvalues_of(gram, width, axes->n_scree, axes->scree, err));
    }
    return solve_stored(gram, data, axes->pairs, err);
}

/* Finds the means and the total scatter. `squares` is zeroed scratch, one for each column. */
static void measure_columns(const CentredFeatures *data, double *squares, Axes *axes)
{
    const Features *x = &data->x;
    const Layout *layout = x->layout;
    double *sums = axes->offsets, rows = (double)x->rows;
    for (size_t j = 0; j < layout->n_numbers; j++) {
        for (size_t r = 0; r < x->rows; r++) {
            double value = (x->numbers[j][r] - x->scales[j].shift) * x->scales[j].factor;
            sums[j] += isnan(value) ? 0 : value;
            squares[j] += isnan(value) ? 0 : value * value;
        }
    }
    features_sparse_sums(x, NULL, sums, squares);
    for (size_t j = 0; j < layout->width; j++) {
        axes->total += (squares[j] - sums[j] * sums[j] / rows) * data->column_scales[j] *
                       data->column_scales[j];
        sums[j] /= rows;
    }
}

typedef struct {
    const double *rows; /* of C */
    size_t count, width, stride;
    double *products;
    Progress progress;
} RowGramJob;

static bool multiply_band(void *context, size_t index, size_t lane G_GNUC_UNUSED, Error *err)
{
    const RowGramJob *job = context;
    Rows band = rows_chunk(job->count, BAND_ROWS, chunks_of(job->count, BAND_ROWS) - 1 - index);
    for (size_t first = 0; first < job->width; first += BLOCK_COLUMNS) {
        TRY(progress_check(job->progress, err));
        rank_kernels()->update(&(RankUpdate){.a = job->rows + first,
                                             .b = job->rows + first,
                                             .length = MIN(BLOCK_COLUMNS, job->width - first),
                                             .stride = job->stride,
                                             .first = band.first,
                                             .last = band.first + band.count,
                                             .c = job->products,
                                             .c_stride = job->count});
    }
    return true;
}

/* If u is an eigenvector of C C', then C'u is one of C'C. Where the eigenvalue is small, that
 * product is largely rounding, and has to be made orthogonal to the others. */
static bool map_to_axes(const RowGramJob *job, Eigenpairs of_rows, double *scratch, Axes *axes,
                        Error *err)
{
    Rng rng = rng_stream(0, 0);
    int count = (int)job->count, width = (int)job->width;
    for (size_t first = 0; first < of_rows.count; first += BAND_ROWS) {
        TRY(progress_check(job->progress, err));
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans,
                    (int)MIN(BAND_ROWS, of_rows.count - first), width, count, 1,
                    of_rows.vectors + first * job->count, count, job->rows, (int)job->stride, 0,
                    axes->pairs.vectors + first * job->width, width);
    }
    for (size_t k = 0; k < of_rows.count; k++) {
        double *axis = axes->pairs.vectors + k * job->width;
        TRY(progress_check(job->progress, err));
        if (of_rows.values[k] > 1e-4 * of_rows.values[0])
            cblas_dscal(width, 1 / cblas_dnrm2(width, axis, 1), axis, 1);
        else
            orthonormalise(axes->pairs.vectors, job->width, k, &rng, scratch);
    }
    return true;
}

static bool find_by_row_gram(const CentredFeatures *data, Axes *axes, Error *err)
{
    g_auto(Arena) arena = {0};
    size_t count = data->x.rows, width = data->x.layout->width, stride = rank_k_stride(width);
    RowGramJob job = {NULL, count, width, stride, NULL, data->problem->progress};
    Eigenpairs of_rows = {axes->pairs.count, count, axes->pairs.values, NULL};
    double *rows, *scratch;
    TRY(ARENA_NEW(&arena, rows, saturating_mul(count, stride), err));
    TRY(ARENA_NEW(&arena, scratch, width, err));
    TRY(ARENA_NEW(&arena, job.products, count * count, err));
    TRY(ARENA_NEW(&arena, of_rows.vectors, of_rows.count * count, err));

    measure_columns(data, scratch, axes);
    features_pack_rows(&data->x, (Rows){0, count}, rows, stride);
    for (size_t r = 0; r < count; r++)
        for (size_t j = 0; j < width; j++)
            rows[r * stride + j] =
                (rows[r * stride + j] - axes->offsets[j]) * data->column_scales[j];
    job.rows = rows;
    TRY(parallel_for(chunks_of(count, BAND_ROWS), multiply_band, &job, err));
    TRY(progress_step(data->problem->progress, 1, 2, err));
    TRY(solve_stored(job.products, data, of_rows, err));
    if (lost_in_rounding(data, of_rows))
        return eigen_of_rows(rows, count, stride, axes->pairs, err);
    return map_to_axes(&job, of_rows, scratch, axes, err);
}

static void apply_column_scales(const CentredFeatures *data, const double *vectors, size_t count,
                                double *out)
{
    size_t width = data->x.layout->width;
    for (size_t k = 0; k < count; k++)
        for (size_t j = 0; j < width; j++)
            out[k * width + j] = vectors[k * width + j] * data->column_scales[j];
}

/* Centring the scores centres the columns, and leaves the sparse ones sparse. */
static bool apply_scatter(void *context, const double *vectors, size_t count, double *products,
                          Error *err)
{
    const CentredFeatures *data = context;
    apply_column_scales(data, vectors, count, data->weighted);
    TRY(features_multiply(&data->x, data->weighted, count, data->scores, err));
    TRY(progress_check(data->problem->progress, err));
    for (size_t k = 0; k < count; k++)
        centre(data->scores + k * data->x.rows, data->x.rows);
    TRY(features_multiply_transposed(&data->x, data->scores, count, products, err));
    apply_column_scales(data, products, count, products);
    return true;
}

static bool find_matrix_free(CentredFeatures *data, Axes *axes, Error *err)
{
    g_auto(Arena) arena = {0};
    size_t count = axes->pairs.count;
    TRY(ARENA_NEW(&arena, data->scores, saturating_mul(count, data->x.rows), err));
    TRY(ARENA_NEW(&arena, data->weighted, count * data->x.layout->width, err));
    measure_columns(data, data->weighted, axes);
    TRY(run_lanczos((LinearOperator){apply_scatter, data}, data->problem, axes->pairs, err));
    return !lost_in_rounding(data, axes->pairs) ||
           fail(err, ERR_INVALID, "scale",
                "some columns vary so much more than others that the smaller components are lost "
                "in rounding; set scale to true, or ask for fewer components");
}

bool axes_find(const Problem *problem, size_t count, Arena *arena, Axes *out, Error *err)
{
    size_t width = problem->x.layout->width;
    CentredFeatures data = {.x = problem->x, .problem = problem};
    Axes axes = {.pairs = {.count = count, .order = width}};
    TRY(ARENA_NEW(arena, axes.pairs.values, count, err));
    TRY(ARENA_NEW(arena, axes.pairs.vectors, saturating_mul(count, width), err));
    TRY(ARENA_NEW(arena, axes.offsets, width, err));
    TRY(choose_units(&data, arena, &axes.unit, err));

    PcaMethod method = method_for(&data.x, count);
    TRY(method == PCA_COVARIANCE ? find_by_covariance(&data, &axes, err)
        : method == PCA_ROW_GRAM ? find_by_row_gram(&data, &axes, err)
                                 : find_matrix_free(&data, &axes, err));
    for (size_t j = 0; j < data.x.layout->n_numbers; j++)
        axes.offsets[j] *= data.column_scales[j] * axes.unit;
    for (; axes.n_scree < MIN(count, SCREE_AXES); axes.n_scree++)
        axes.scree[axes.n_scree] = axes.pairs.values[axes.n_scree];
    *out = axes;
    return true;
}
