/* The function that every solver minimises. It is scikit-learn's objective, divided by C and by the
 * total weight of the rows:
 *
 *     f(W, b) = sum over rows of row weight * -log P(class | W x + b)
 *               + sum over k and j of penalties[j] W[k][j]^2 / 2
 *
 * The parameter vector `theta` holds W column by column, followed by b. So a word's weights for all
 * the outputs lie together, and are read as vectors. */
#pragma once

#include "fitd/algo/algorithm.h"
#include "fitd/math/logistic.h"

/* One block of rows, packed column by column, with scratch space. Each lane has its own. */
typedef struct {
    Rows rows;
    size_t stride;                /* from one column to the next, in all these arrays */
    double *labels, *row_weights; /* of each row */
    double *numbers;              /* a column for each number */
    double *errors;               /* a column for each output: P, minus 1 for the row's label */
    double *factors;              /* a scratch column */
    double *weighted_numbers;     /* a scratch column for each number */
    double loss;

    /* Room for one row: its numbers, a value for each output, and the columns and values of its
     * levels and words. */
    double *row_numbers, *row_outputs, *row_values;
    uint32_t *row_columns;
} LossBlock;

typedef struct {
    Features x; /* its scales are the solver's coordinates */
    const uint32_t *classes;
    const double *labels, *class_weights; /* by class */
    const double *sample_weights;         /* by row; NULL if all are 1 */
    const double *penalties;              /* of each column */
    bool has_intercept;
    size_t outputs;      /* 1 for two classes */
    size_t sample_every; /* n estimates f from every n-th block of rows; 1 is exact */
    Progress progress;
    LossBlock *lanes;
} LogisticLoss;

/* Sums over the rows, kept by chunk so that they do not depend on the number of threads. */
typedef struct {
    size_t size, chunks;
    double *values; /* `size` for each chunk; the totals end up in the first chunk's */
} ChunkSums;

typedef void (*BlockAdder)(const void *context, const LossBlock *block, double *sums);

/* The weights of all the rows sum to 1. */
static inline double loss_row_weight(const LogisticLoss *loss, size_t row)
{
    return loss->class_weights[loss->classes[row]] * weight_or_one(loss->sample_weights, row);
}

static inline size_t loss_n_weights(const LogisticLoss *loss)
{
    return saturating_mul(loss->outputs, loss->x.layout->width);
}

static inline size_t loss_n_params(const LogisticLoss *loss)
{
    return saturating_mul(loss->outputs, loss->x.layout->width + 1);
}

/* Lists a row's levels and words in the block's scratch space. */
static inline SparseEntries block_list_entries(const LogisticLoss *loss, const LossBlock *block,
                                               size_t row)
{
    size_t count = features_list_sparse(&loss->x, row, 0, block->row_columns, block->row_values);
    return (SparseEntries){block->row_columns, block->row_values, count};
}

/* Returns the mean number of levels and words in a row. */
double loss_sparse_entries(const LogisticLoss *loss);

/* These return the number of rows that one pass visits, and the work of finding the gradient on
 * them. The unit of work is the time of one multiply-add in a dense matrix product. */
double loss_rows(const LogisticLoss *loss);
double loss_gradient_work(const LogisticLoss *loss);

bool loss_allocate_lanes(LogisticLoss *loss, Arena *arena, Error *err);
double loss_lanes_bytes(const LogisticLoss *loss);

/* Chooses the number of chunks for a pass that does this much work to make `size` sums. */
ChunkSums sums_plan(size_t size, double work);
ChunkSums gradient_sums_plan(const LogisticLoss *loss);
double sums_bytes(ChunkSums sums);
bool sums_allocate(ChunkSums *sums, Arena *arena, Error *err);

/* Makes one pass over the rows. For each block it finds the errors of the model `theta`, and calls
 * `add` to add the block's terms to the sums. */
bool loss_sum_blocks(const LogisticLoss *loss, const double *theta, BlockAdder add,
                     const void *context, const ChunkSums *sums, Error *err);

/* Adds X'factors to `sums`, which has the form of theta for `count` outputs. X ends in a column of
 * ones if the model has an intercept. */
void block_add_transposed(const LogisticLoss *loss, const LossBlock *block, const double *factors,
                          size_t count, double *sums);

/* Copies a row's values from `count` columns to the block's `row_outputs`, and returns that. */
const double *block_row(const LossBlock *block, const double *columns, size_t count, size_t row);

/* Copies theta to the form that is stored: W row by row, followed by b. */
void loss_by_output(const LogisticLoss *loss, const double *theta, double *out);

bool loss_evaluate(const LogisticLoss *loss, const ChunkSums *sums, const double *theta,
                   double *value, double *gradient, Error *err);

/* Subtracts the mean over the classes from each weight and from the intercepts. That leaves the
 * softmax unchanged. */
void loss_centre_classes(const LogisticLoss *loss, double *theta);

/* Returns the largest absolute value, or NaN if any value is NaN. */
double largest_magnitude(const double *values, size_t count);

#define fail_overflow(err)                                                                         \
    fail(err, ERR_INVALID, NULL,                                                                   \
         "the numbers are too large for the model's arithmetic; rescale the largest columns")
