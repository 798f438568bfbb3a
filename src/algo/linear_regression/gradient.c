/* Residuals and their gradient in double-double arithmetic, from the columns as they were given. */
#include "least_squares.h"

#include "fitd/base/pool.h"

enum { BLOCK_ROWS = 512 };

typedef struct {
    const LeastSquares *problem;
    const Wide *weights;
    Parts parts;
    Wide *sums; /* for each part, the gradient and then the sum of squares */
} GradientJob;

static Wide entry(WideVector vector, size_t i)
{
    return (Wide){vector.high[i], vector.low[i]};
}

static void set_entry(WideVector vector, size_t i, Wide value)
{
    vector.high[i] = value.high;
    vector.low[i] = value.low;
}

/* Returns the weighted sum of a row's levels, its words and the column of ones. */
static Wide sparse_product(const Features *x, size_t row, const Wide *weights)
{
    const Layout *layout = x->layout;
    Wide sum = weights[layout->width];
    for (size_t c = 0; c < layout->n_categories; c++)
        if (x->codes[c][row] != NO_CODE)
            sum = wide_add(sum, weights[layout->level_starts[c] + x->codes[c][row]]);
    if (layout->n_words == 0)
        return sum;
    const Wide *words = weights + layout_first_word(layout);
    for (uint64_t e = x->words.starts[row]; e < x->words.starts[row + 1]; e++)
        sum = wide_add(sum, wide_times(words[x->words.columns[e]], x->words.values[e]));
    return sum;
}

static void add_to(Wide *sum, Wide term)
{
    *sum = wide_add(*sum, term);
}

static void add_sparse_gradient(const Features *x, size_t row, Wide residual, Wide *gradient)
{
    const Layout *layout = x->layout;
    add_to(&gradient[layout->width], residual);
    for (size_t c = 0; c < layout->n_categories; c++)
        if (x->codes[c][row] != NO_CODE)
            add_to(&gradient[layout->level_starts[c] + x->codes[c][row]], residual);
    if (layout->n_words == 0)
        return;
    Wide *words = gradient + layout_first_word(layout);
    for (uint64_t e = x->words.starts[row]; e < x->words.starts[row + 1]; e++)
        add_to(&words[x->words.columns[e]], wide_times(residual, x->words.values[e]));
}

static void add_block(const GradientJob *job, Rows rows, Wide *sums)
{
    const DesignMatrix *design = &job->problem->design;
    const Features *x = &design->x;
    const WideKernels *kernels = wide_kernels();
    double high[BLOCK_ROWS], low[BLOCK_ROWS], unweighted[BLOCK_ROWS];
    WideVector residuals = {high, low, rows.count};

    for (size_t r = 0; r < rows.count; r++)
        set_entry(residuals, r, sparse_product(x, rows.first + r, job->weights));
    for (size_t j = 0; j < x->layout->n_numbers; j++)
        kernels->axpy(job->weights[j], x->numbers[j] + rows.first, x->scales[j], residuals);
    kernels->axpy(job->weights[design_target(design)], design->target + rows.first,
                  design->target_map, residuals);
    memcpy(unweighted, high, rows.count * sizeof *high);
    for (size_t r = 0; design->row_weights && r < rows.count; r++)
        set_entry(residuals, r,
                  wide_times(entry(residuals, r), design->row_weights[rows.first + r]));

    for (size_t r = 0; r < rows.count; r++)
        add_sparse_gradient(x, rows.first + r, entry(residuals, r), sums);
    for (size_t j = 0; j < x->layout->n_numbers; j++)
        add_to(&sums[j], kernels->dot(x->numbers[j] + rows.first, x->scales[j], residuals));
    add_to(&sums[job->problem->unknowns],
           kernels->dot(unweighted, (Affine){.factor = 1}, residuals));
}

static bool sum_part(void *context, size_t index, size_t lane G_GNUC_UNUSED, Error *err)
{
    const GradientJob *job = context;
    Rows part = part_rows(job->parts, index);
    for (size_t b = 0; b < chunks_of(part.count, BLOCK_ROWS); b++) {
        TRY(progress_check(job->problem->progress, err));
        add_block(job, rows_within(part, BLOCK_ROWS, b),
                  job->sums + index * (job->problem->unknowns + 1));
    }
    return true;
}

bool exact_gradient(const LeastSquares *problem, const Wide *weights, double *gradient,
                    double *squares, Error *err)
{
    g_auto(Arena) arena = {0};
    size_t length = problem->unknowns + 1;
    GradientJob job = {problem, weights,
                       row_parts_of(problem->design.x.rows, 4096, length * sizeof(Wide)), NULL};
    TRY(ARENA_NEW(&arena, job.sums, job.parts.count * length, err));
    TRY(parallel_for(job.parts.count, sum_part, &job, err));

    for (size_t i = length; i < job.parts.count * length; i++)
        add_to(&job.sums[i % length], job.sums[i]);
    for (size_t j = 0; j < problem->unknowns; j++) {
        double root = sqrt_penalty(problem, j);
        gradient[j] = wide_add(job.sums[j], wide_times(wide_times(weights[j], root), root)).high;
    }
    *squares = job.sums[problem->unknowns].high;
    return true;
}
