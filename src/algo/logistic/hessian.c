/* The terms that join the outputs a and b form a panel X' diag(h) X, where X ends in a column of
 * ones and h = share * P(a) ([a = b] - P(b)). A panel is summed with |h|, as a lower triangle in
 * rows of `width`; the intercept's row comes last and is one longer. */
#include "hessian.h"

#include "fitd/base/pool.h"
#include "fitd/math/blas.h"
#include "fitd/math/logistic.h"
#include "fitd/math/rank_k.h"

/* Factoring cannot be cancelled, and takes about a tenth of a second at this size. */
enum { MAX_FACTOR_VALUES = 2048 * 2048 };

/* Collinear columns make the Hessian singular, and certain predictions make it vanish. The
 * damping grows until Cholesky succeeds. */
static const double RELATIVE_DAMPING = 1e-11, MAX_DAMPING = 1e6, MIN_CURVATURE = 1e-20;

/* The Hessian as separate systems of equations, each for a run of outputs. */
typedef struct {
    size_t count, outputs, order;
    size_t panels; /* of each system: those with b <= a, in order of a and then b */
} Systems;

static Systems systems_of(const Loss *loss, HessianForm form)
{
    size_t outputs = loss->outputs;
    if (form == HESSIAN_WHOLE)
        return (Systems){1, outputs, loss_size(loss), outputs * (outputs + 1) / 2};
    return (Systems){outputs, 1, loss->x.layout->width + 1, 1};
}

static size_t panel_size(const Loss *loss)
{
    size_t width = loss->x.layout->width;
    return width * width + width + 1;
}

static size_t factors_size(const Loss *loss, HessianForm form)
{
    size_t size = loss_size(loss);
    return form == HESSIAN_DIAGONAL ? size : size_times(size, systems_of(loss, form).order);
}

static bool fits(const Loss *loss, HessianForm form)
{
    return form == HESSIAN_DIAGONAL || factors_size(loss, form) <= MAX_FACTOR_VALUES;
}

static double sweep_work(const Loss *loss, HessianForm form)
{
    if (form == HESSIAN_DIAGONAL)
        return 1.5 * loss_gradient_work(loss);
    Systems systems = systems_of(loss, form);
    double numbers = (double)loss->x.layout->n_numbers, sparse = loss_sparse_entries(loss);
    double panel = numbers * (0.6 * numbers + 10) + 25 * sparse * (numbers + sparse) + 50;
    return loss_gradient_work(loss) / 2 +
           loss_rows(loss) * (double)(systems.count * systems.panels) * panel;
}

double hessian_work(const Loss *loss, HessianForm form)
{
    if (!fits(loss, form))
        return INFINITY;
    double order = form == HESSIAN_DIAGONAL ? 0 : (double)systems_of(loss, form).order;
    return sweep_work(loss, form) + (double)factors_size(loss, form) * (100 + order / 3);
}

static Sums sums_for(const Loss *loss, HessianForm form)
{
    Systems systems = systems_of(loss, form);
    size_t size = form == HESSIAN_DIAGONAL ? loss_size(loss)
                                           : systems.count * systems.panels * panel_size(loss);
    return sums_plan(size, sweep_work(loss, form));
}

double hessian_bytes(const Loss *loss)
{
    double most = 0;
    for (HessianForm form = HESSIAN_DIAGONAL; form <= HESSIAN_WHOLE && fits(loss, form); form++) {
        double values = (double)factors_size(loss, form) + (double)loss_size(loss);
        most = fmax(most, sums_bytes(sums_for(loss, form)) + values * sizeof(double));
    }
    return most;
}

/* Sets the block's factors to |h|, and its weighted numbers to diag(|h|) X. */
static void weigh_rows(const Loss *loss, const Block *block, size_t a, size_t b)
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
    kernels->multiply(block->factors, block->shares, rows, block->factors);
    for (size_t j = 0; j < loss->x.layout->n_numbers; j++)
        kernels->multiply(block->factors, block->numbers + j * stride, rows,
                          block->weighted_numbers + j * stride);
}

static void add_diagonal(const void *context, const Block *block, double *sums)
{
    const Loss *loss = context;
    const Layout *layout = loss->x.layout;
    size_t rows = block->rows.count, stride = block->stride;
    for (size_t k = 0; k < loss->outputs; k++) {
        double *diagonal = sums + k * layout->width;
        weigh_rows(loss, block, k, k);
        for (size_t j = 0; j < layout->n_numbers; j++)
            diagonal[j] += dense_kernels()->dot(block->weighted_numbers + j * stride,
                                                block->numbers + j * stride, rows);
        for (size_t row = 0; row < rows; row++) {
            for (SparseCursor at = sparse_row(&loss->x, block->rows.first + row); sparse_next(&at);)
                diagonal[at.column] += block->factors[row] * at.value * at.value;
            sums[loss_weights(loss) + k] += block->factors[row];
        }
    }
}

static void add_sparse_terms(const Features *x, const Block *block, double *panel)
{
    OuterRow scaled = {.dense = block->row_numbers,
                       .n_dense = x->layout->n_numbers,
                       .columns = block->row_columns,
                       .values = block->row_values};
    const RankKernels *kernels = rank_kernels();
    for (size_t row = 0; row < block->rows.count; row++) {
        double root = sqrt(block->factors[row]);
        for (size_t j = 0; j < scaled.n_dense; j++)
            block->row_numbers[j] = root * block->numbers[j * block->stride + row];
        scaled.count = 0;
        for (SparseCursor at = sparse_row(x, block->rows.first + row); sparse_next(&at);) {
            block->row_columns[scaled.count] = (uint32_t)at.column;
            block->row_values[scaled.count++] = root * at.value;
        }
        kernels->update_sparse(&scaled, panel, x->layout->width);
    }
}

static void add_panel(const Loss *loss, const Block *block, double *panel)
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
    double *last_row = panel + width * width;
    block_add_transposed(loss, block, block->factors, 1, last_row, last_row + width);
}

static void add_panels(const void *context, const Block *block, double *sums)
{
    const Hessian *hessian = context;
    const Loss *loss = hessian->loss;
    for (size_t a = 0; a < loss->outputs; a++) {
        for (size_t b = hessian->form == HESSIAN_WHOLE ? 0 : a; b <= a; b++) {
            weigh_rows(loss, block, a, b);
            add_panel(loss, block, sums);
            sums += panel_size(loss);
        }
    }
}

/* Writes out a panel as a symmetric square of width + 1. */
static void unfold_panel(const Loss *loss, const double *panel, double sign, double *out,
                         size_t stride)
{
    size_t width = loss->x.layout->width;
    for (size_t i = 0; i < width + loss->has_intercept; i++)
        for (size_t j = 0; j <= i; j++)
            out[i * stride + j] = out[j * stride + i] = sign * panel[i * width + j];
}

static void assemble(const Loss *loss, Systems systems, const double *panels, double damping,
                     double *matrix)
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
    const Loss *loss = hessian->loss;
    Systems systems = systems_of(loss, hessian->form);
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

/* Rare words share their few rows, so their own small curvatures would invite steps that are far
 * too long together. Drawing the diagonal towards its mean takes fewer iterations than the diagonal
 * itself. */
static void invert_diagonal(const Hessian *hessian)
{
    const Loss *loss = hessian->loss;
    size_t width = loss->x.layout->width;
    const double *diagonal = hessian->sums.values, own_share = 0.1;
    double mean =
        dense_kernels()->pivot_sums(diagonal, loss_size(loss), 0).sum / (double)loss_size(loss);
    for (size_t i = 0; i < loss_size(loss); i++) {
        double penalty = i < loss_weights(loss) ? loss->penalties[i % width] : 0;
        hessian->factors[i] = 1 / (own_share * diagonal[i] + mean + penalty + MIN_CURVATURE);
    }
}

static bool take_form(Hessian *hessian, HessianForm form, Error *err)
{
    const Loss *loss = hessian->loss;
    hessian_clear(hessian);
    hessian->form = form;
    hessian->sums = sums_for(loss, form);
    TRY(sums_allocate(&hessian->sums, &hessian->arena, err));
    TRY(ARENA_NEW(&hessian->arena, hessian->vector, loss_size(loss), err));
    return ARENA_NEW(&hessian->arena, hessian->factors, factors_size(loss, form), err);
}

bool hessian_update(Hessian *hessian, HessianForm form, const double *point, Error *err)
{
    const Loss *loss = hessian->loss;
    if (!hessian->factors || form != hessian->form)
        TRY(take_form(hessian, form, err));
    if (form == HESSIAN_DIAGONAL) {
        TRY(loss_sweep(loss, point, add_diagonal, loss, &hessian->sums, err));
        invert_diagonal(hessian);
        return true;
    }
    TRY(loss_sweep(loss, point, add_panels, hessian, &hessian->sums, err));
    return parallel_for(systems_of(loss, form).count, factor_system, hessian, err);
}

/* The systems have each output's intercept right after its weights. */
static void solve_systems(const Hessian *hessian, double *vector)
{
    const Loss *loss = hessian->loss;
    size_t width = loss->x.layout->width;
    double *intercepts = vector + loss_weights(loss), *unknowns = hessian->vector;
    for (size_t k = 0; k < loss->outputs; k++) {
        memcpy(unknowns + k * (width + 1), vector + k * width, width * sizeof *vector);
        unknowns[k * (width + 1) + width] = intercepts[k];
    }

    Systems systems = systems_of(loss, hessian->form);
    int order = (int)systems.order;
    for (size_t i = 0; i < systems.count; i++) {
        const double *factor = hessian->factors + i * systems.order * systems.order;
        double *x = unknowns + i * systems.order;
        cblas_dtrsv(CblasColMajor, CblasLower, CblasNoTrans, CblasNonUnit, order, factor, order, x,
                    1);
        cblas_dtrsv(CblasColMajor, CblasLower, CblasTrans, CblasNonUnit, order, factor, order, x,
                    1);
    }

    for (size_t k = 0; k < loss->outputs; k++) {
        memcpy(vector + k * width, unknowns + k * (width + 1), width * sizeof *vector);
        intercepts[k] = unknowns[k * (width + 1) + width];
    }
}

void hessian_solve(const Hessian *hessian, double *vector)
{
    const Loss *loss = hessian->loss;
    loss_centre_classes(loss, vector);
    if (hessian->form == HESSIAN_DIAGONAL)
        logistic_kernels()->multiply(hessian->factors, vector, loss_size(loss), vector);
    else
        solve_systems(hessian, vector);
    loss_centre_classes(loss, vector);
}

void hessian_clear(Hessian *hessian)
{
    arena_clear(&hessian->arena);
    *hessian = (Hessian){.loss = hessian->loss};
}
