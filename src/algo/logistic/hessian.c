/* The part of the Hessian that joins the outputs a and b is called a panel. It is
 *
 *     X' diag(h) X,   where  h = row weight * P(a) ([a = b] - P(b))
 *
 * and X ends in a column of ones. A panel is summed with |h| and gets its sign later. It is stored
 * as a lower triangle in rows of `width`, followed by the intercept's row, which is one longer. */
#include "hessian.h"

#include "fitd/base/pool.h"
#include "fitd/math/blas.h"
#include "fitd/math/logistic.h"
#include "fitd/math/outer_products.h"
#include "fitd/math/rank_k.h"

/* Factoring cannot be cancelled, and takes about a tenth of a second at this size. */
enum { MAX_FACTOR_VALUES = 2048 * 2048 };

/* Collinear columns make the Hessian singular, and certain predictions make it vanish. The
 * damping grows until Cholesky succeeds. */
static const double RELATIVE_DAMPING = 1e-11, MAX_DAMPING = 1e6, MIN_CURVATURE = 1e-20;

/* The Hessian is solved as `count` separate systems of equations. Each covers `outputs` consecutive
 * outputs and has `order` unknowns. */
typedef struct {
    size_t count, outputs, order;
    size_t panels; /* in each system: those with b <= a, in order of a and then b */
} HessianSystems;

static HessianSystems systems_of(const LogisticLoss *loss, HessianForm form)
{
    size_t outputs = loss->outputs;
    if (form == HESSIAN_FULL)
        return (HessianSystems){1, outputs, loss_n_params(loss), outputs * (outputs + 1) / 2};
    return (HessianSystems){outputs, 1, loss->x.layout->width + 1, 1};
}

static size_t panel_size(const LogisticLoss *loss)
{
    size_t width = loss->x.layout->width;
    return width * width + width + 1;
}

static size_t factors_size(const LogisticLoss *loss, HessianForm form)
{
    size_t size = loss_n_params(loss);
    return form == HESSIAN_DIAGONAL ? size : saturating_mul(size, systems_of(loss, form).order);
}

static bool fits_size_limit(const LogisticLoss *loss, HessianForm form)
{
    return form == HESSIAN_DIAGONAL || factors_size(loss, form) <= MAX_FACTOR_VALUES;
}

static double summing_work(const LogisticLoss *loss, HessianForm form)
{
    if (form == HESSIAN_DIAGONAL)
        return 1.5 * loss_gradient_work(loss);
    HessianSystems systems = systems_of(loss, form);
    double numbers = (double)loss->x.layout->n_numbers, sparse = loss_sparse_entries(loss);
    double panel = numbers * (0.6 * numbers + 10) + 25 * sparse * (numbers + sparse) + 50;
    return loss_gradient_work(loss) / 2 +
           loss_rows(loss) * (double)(systems.count * systems.panels) * panel;
}

double hessian_work(const LogisticLoss *loss, HessianForm form)
{
    if (!fits_size_limit(loss, form))
        return INFINITY;
    double order = form == HESSIAN_DIAGONAL ? 0 : (double)systems_of(loss, form).order;
    return summing_work(loss, form) + (double)factors_size(loss, form) * (100 + order / 3);
}

static ChunkSums sums_for(const LogisticLoss *loss, HessianForm form)
{
    HessianSystems systems = systems_of(loss, form);
    size_t size = form == HESSIAN_DIAGONAL ? 2 * loss_n_params(loss)
                                           : systems.count * systems.panels * panel_size(loss);
    return sums_plan(size, summing_work(loss, form));
}

double hessian_bytes(const LogisticLoss *loss)
{
    double max_bytes = 0;
    for (HessianForm form = HESSIAN_DIAGONAL; form <= HESSIAN_FULL && fits_size_limit(loss, form);
         form++) {
        double values = (double)factors_size(loss, form) + (double)loss_n_params(loss);
        max_bytes = fmax(max_bytes, sums_bytes(sums_for(loss, form)) + values * sizeof(double));
    }
    return max_bytes;
}

/* Sets the block's factors to |h|, and its weighted numbers to diag(|h|) X. */
static void weight_by_curvature(const LogisticLoss *loss, const LossBlock *block, size_t a,
                                size_t b)
{
    size_t rows = block->rows.count, stride = block->stride;
    const double *errors_a = block->errors + a * stride, *errors_b = block->errors + b * stride;
    if (a == b) {
        for (size_t row = 0; row < rows; row++)
            block->factors[row] = fabs(errors_a[row]) * (1 - fabs(errors_a[row]));
    } else {
        for (size_t row = 0; row < rows; row++)
            block->factors[row] = (errors_a[row] + (block->labels[row] == (double)a)) *
                                  (errors_b[row] + (block->labels[row] == (double)b));
    }
    const LogisticKernels *kernels = logistic_kernels();
    kernels->multiply(block->factors, block->row_weights, rows, block->factors);
    for (size_t j = 0; j < loss->x.layout->n_numbers; j++)
        kernels->multiply(block->factors, block->numbers + j * stride, rows,
                          block->weighted_numbers + j * stride);
}

/* The sums are X'h and then (X X)'h, where X X is squared entry by entry. Both have the form of
 * theta. The block's errors are replaced by h. */
static void add_diagonal(const void *context, const LossBlock *block, double *sums)
{
    const LogisticLoss *loss = context;
    const LogisticKernels *kernels = logistic_kernels();
    size_t rows = block->rows.count, stride = block->stride, outputs = loss->outputs;
    size_t numbers = loss->x.layout->n_numbers;
    double *h = block->errors, *squares = sums + loss_n_params(loss);
    for (double *column = h; column < h + outputs * stride; column += stride)
        for (size_t row = 0; row < rows; row++)
            column[row] = block->row_weights[row] * fabs(column[row]) * (1 - fabs(column[row]));
    block_add_transposed(loss, block, h, outputs, sums);

    kernels->multiply(block->numbers, block->numbers, numbers * stride, block->numbers);
    kernels->dots((BlockColumns){block->numbers, numbers, stride},
                  (BlockColumns){h, outputs, stride}, rows, squares, outputs);
    for (size_t row = 0; row < rows; row++) {
        SparseEntries entries = block_list_entries(loss, block, block->rows.first + row);
        kernels->multiply(entries.values, entries.values, entries.count, block->row_values);
        kernels->scatter(entries, block_row(block, h, outputs, row), outputs, squares);
    }
}

static void add_sparse_terms(const Features *x, const LossBlock *block, double *panel)
{
    OuterRow scaled = {.dense = block->row_numbers,
                       .n_dense = x->layout->n_numbers,
                       .columns = block->row_columns,
                       .values = block->row_values};
    const OuterKernels *kernels = outer_kernels();
    for (size_t row = 0; row < block->rows.count; row++) {
        double root = sqrt(block->factors[row]);
        for (size_t j = 0; j < scaled.n_dense; j++)
            block->row_numbers[j] = root * block->numbers[j * block->stride + row];
        scaled.count = 0;
        for (SparseCursor at = sparse_row(x, block->rows.first + row); sparse_next(&at);) {
            block->row_columns[scaled.count] = (uint32_t)at.column;
            block->row_values[scaled.count++] = root * at.value;
        }
        kernels->add_sparse(&scaled, panel, x->layout->width);
    }
}

static void add_panel(const LogisticLoss *loss, const LossBlock *block, double *panel)
{
    const Layout *layout = loss->x.layout;
    size_t width = layout->width, numbers = layout->n_numbers, stride = block->stride;
    rank_kernels()->update(&(RankUpdate){
        .a = block->numbers,
        .b = block->weighted_numbers,
        .length = block->rows.count,
        .stride = stride,
        .last = numbers,
        .c = panel,
        .c_stride = width,
    });
    if (width > numbers)
        add_sparse_terms(&loss->x, block, panel);
    block_add_transposed(loss, block, block->factors, 1, panel + width * width);
}

static void add_panels(const void *context, const LossBlock *block, double *sums)
{
    const Hessian *hessian = context;
    const LogisticLoss *loss = hessian->loss;
    for (size_t a = 0; a < loss->outputs; a++) {
        for (size_t b = hessian->form == HESSIAN_FULL ? 0 : a; b <= a; b++) {
            weight_by_curvature(loss, block, a, b);
            add_panel(loss, block, sums);
            sums += panel_size(loss);
        }
    }
}

/* Writes out a panel as a symmetric square of width + 1. */
static void unfold_panel(const LogisticLoss *loss, const double *panel, double sign, double *out,
                         size_t stride)
{
    size_t width = loss->x.layout->width;
    for (size_t i = 0; i < width + loss->has_intercept; i++)
        for (size_t j = 0; j <= i; j++)
            out[i * stride + j] = out[j * stride + i] = sign * panel[i * width + j];
}

static void assemble(const LogisticLoss *loss, HessianSystems systems, const double *panels,
                     double damping, double *matrix)
{
    size_t width = loss->x.layout->width, order = systems.order;
    memset(matrix, 0, order * order * sizeof *matrix);
    for (size_t a = 0; a < systems.outputs; a++)
        for (size_t b = 0; b <= a; b++, panels += panel_size(loss))
            unfold_panel(loss, panels, a == b ? 1 : -1, matrix + (b * order + a) * (width + 1),
                         order);
    for (size_t i = 0; i < order; i++) {
        size_t j = i % (width + 1);
        double diagonal = matrix[i * order + i] + (j < width ? loss->penalties[j] : 0);
        matrix[i * order + i] = diagonal * (1 + damping) + MIN_CURVATURE;
    }
}

static bool factor_system(void *context, size_t index, size_t lane G_GNUC_UNUSED, Error *err)
{
    const Hessian *hessian = context;
    const LogisticLoss *loss = hessian->loss;
    HessianSystems systems = systems_of(loss, hessian->form);
    const double *panels = hessian->sums.values + index * systems.panels * panel_size(loss);
    double *matrix = hessian->factors + index * systems.order * systems.order;
    int order = (int)systems.order;

    double damping = RELATIVE_DAMPING;
    while (damping < MAX_DAMPING) {
        TRY(progress_check(loss->progress, err));
        assemble(loss, systems, panels, damping, matrix);
        if (LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', order, matrix, order) == 0)
            return true;
        damping *= 1000;
    }
    return fail_overflow(err);
}

/* Words are never negative, so together they act much like the intercept, which a diagonal cannot
 * show. So the diagonal is that of the columns centred on their means, weighted by h. The means are
 * left in the sums.
 *
 * Rare words occur together in the same few rows, so their small curvatures would give steps that
 * are far too long in combination. Shrinking the diagonal towards its mean takes fewer iterations
 * than using it as it is. */
static void invert_diagonal(const Hessian *hessian)
{
    const LogisticLoss *loss = hessian->loss;
    const double diagonal_weight = 0.4;
    size_t outputs = loss->outputs, weights = loss_n_weights(loss);
    double *means = hessian->sums.values, *diagonal = means + loss_n_params(loss), mean = 0;
    const double *totals = means + weights;
    for (size_t i = 0; i < weights; i++) {
        double sum = means[i];
        means[i] = sum / (totals[i % outputs] + MIN_CURVATURE);
        diagonal[i] = fmax(diagonal[i] - sum * means[i], 0);
        mean += diagonal[i] / (double)weights;
    }
    for (size_t i = 0; i < weights; i++)
        hessian->factors[i] = 1 / (diagonal_weight * diagonal[i] + mean +
                                   loss->penalties[i / outputs] + MIN_CURVATURE);
    for (size_t k = 0; k < outputs; k++)
        hessian->factors[weights + k] = 1 / (diagonal_weight * totals[k] + mean + MIN_CURVATURE);
}

static void solve_diagonal(const Hessian *hessian, double *vector)
{
    const LogisticLoss *loss = hessian->loss;
    size_t outputs = loss->outputs, weights = loss_n_weights(loss);
    const double *means = hessian->sums.values, *factors = hessian->factors;
    double *intercepts = vector + weights, *shifts = hessian->vector;
    memset(shifts, 0, outputs * sizeof *shifts);
    for (size_t i = 0; i < weights;) {
        for (size_t k = 0; k < outputs; k++, i++) {
            vector[i] = factors[i] * (vector[i] - means[i] * intercepts[k]);
            shifts[k] += means[i] * vector[i];
        }
    }
    for (size_t k = 0; k < outputs; k++)
        intercepts[k] = factors[weights + k] * intercepts[k] - shifts[k];
}

static bool switch_form(Hessian *hessian, HessianForm form, Error *err)
{
    const LogisticLoss *loss = hessian->loss;
    hessian_clear(hessian);
    hessian->form = form;
    hessian->sums = sums_for(loss, form);
    TRY(sums_allocate(&hessian->sums, &hessian->arena, err));
    TRY(ARENA_NEW(&hessian->arena, hessian->vector, loss_n_params(loss), err));
    return ARENA_NEW(&hessian->arena, hessian->factors, factors_size(loss, form), err);
}

bool hessian_update(Hessian *hessian, HessianForm form, const double *theta, Error *err)
{
    const LogisticLoss *loss = hessian->loss;
    if (!hessian->factors || form != hessian->form)
        TRY(switch_form(hessian, form, err));
    if (form == HESSIAN_DIAGONAL) {
        TRY(loss_sum_blocks(loss, theta, add_diagonal, loss, &hessian->sums, err));
        invert_diagonal(hessian);
        return true;
    }
    TRY(loss_sum_blocks(loss, theta, add_panels, hessian, &hessian->sums, err));
    return parallel_for(systems_of(loss, form).count, factor_system, hessian, err);
}

/* The systems have each output's weights together, and its intercept right after them. */
static void solve_systems(const Hessian *hessian, double *vector)
{
    const LogisticLoss *loss = hessian->loss;
    size_t width = loss->x.layout->width, outputs = loss->outputs;
    double *unknowns = hessian->vector;
    for (size_t j = 0; j <= width; j++)
        for (size_t k = 0; k < outputs; k++)
            unknowns[k * (width + 1) + j] = vector[j * outputs + k];

    HessianSystems systems = systems_of(loss, hessian->form);
    int order = (int)systems.order;
    for (size_t i = 0; i < systems.count; i++) {
        const double *factor = hessian->factors + i * systems.order * systems.order;
        double *x = unknowns + i * systems.order;
        cblas_dtrsv(CblasColMajor, CblasLower, CblasNoTrans, CblasNonUnit, order, factor, order, x,
                    1);
        cblas_dtrsv(CblasColMajor, CblasLower, CblasTrans, CblasNonUnit, order, factor, order, x,
                    1);
    }

    for (size_t j = 0; j <= width; j++)
        for (size_t k = 0; k < outputs; k++)
            vector[j * outputs + k] = unknowns[k * (width + 1) + j];
}

void hessian_solve(const Hessian *hessian, double *vector)
{
    const LogisticLoss *loss = hessian->loss;
    loss_centre_classes(loss, vector);
    if (hessian->form == HESSIAN_DIAGONAL)
        solve_diagonal(hessian, vector);
    else
        solve_systems(hessian, vector);
    loss_centre_classes(loss, vector);
}

void hessian_clear(Hessian *hessian)
{
    arena_clear(&hessian->arena);
    *hessian = (Hessian){.loss = hessian->loss};
}
